# What Pulse should hold for this workflow. Edit it, then run: pulse apply THIS_FOLDER
# Only slug and owner are required. Durations are written 90s, 15m, 12h, 3d or 2w.

# The name used in commands, as in /pulse status SLUG.
slug: $slug
# The owner's Slack user id, such as U012ABCDEF: open their profile, press ⋮, choose Copy member ID.
owner: $owner

# name: My letter               # as messages show it; by default, from the slug
# collaborators: [U034GHIJKL]   # they steer the goal and answer its cards too
# private: true                 # keeps the goal out of digests and channels
# timezone: Europe/Berlin       # by default the owner's, from Slack
# check_at: "09:00"             # when the daily check is made

# The numbers that the workflow reports. The first is the primary one: rename it to yours.
metrics:
  subscribers:
    kind: level                 # level: the present value | count: amounts that add up | rate: noisy, daily
    direction: up               # which way is better: up | down
    # unit: subscribers
    # fresh_for: 4d             # alarm when the newest reading is older than this
    # source: {json: "https://example.com/stats", path: data.active}   # Pulse fetches it; or sql, prometheus, csv
    #
    # A target is optional, and takes exactly one of by, per and keep:
    # target: 7500
    # by: 2030-03-31            # reach it by this date
    # per: month                # or reach it every week | month | quarter (counts only)
    # keep: true                # or stay within it

# no_run_after: 3d              # alarm after this long without a run; off if you log readings by hand
# stuck_after: 2h               # alarm when a run has started and not ended for this long
# fail_after: 2                 # alarm at this many failed runs in a row; by default, at the first
# escalate_after: 30m           # when the collaborators get what the owner has left; by default, 1d
# alerts: {channel: C012ABCDEF} # alarms go there too; also webhook and apprise
# readable: [drafts, data.db]   # files, folders and databases here that the agent may read; by default, none

# When runs are expected. For its route, a schedule takes the place of no_run_after.
# schedules:
#   - cron: "0 8 * * 1-5"       # 08:00, Monday to Friday; keep the quotes. Or every: 5m, or oncalendar: "Mon 08:00"
#     external: true            # started elsewhere, such as by cron
#     grace: 1h                 # how late a run may be
