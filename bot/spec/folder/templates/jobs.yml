# The jobs that Pulse should expect. Edit it, then run: pulse apply THIS_FOLDER

# The name used in commands, as in /pulse jobs SLUG.
slug: $slug
# The owner's Slack user id, such as U012ABCDEF: open their profile, press ⋮, choose Copy member ID.
owner: $owner
# collaborators: [U034GHIJKL]   # they hear of an alarm that the owner leaves for a day

# A route is a job's name, here and where the job reports. external: it is started elsewhere.
# grace, by default 1h, is how late a job may be, and how long it may run until Pulse knows its usual length.
schedules:
$schedules
