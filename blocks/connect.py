"""The lines that make a workflow report."""

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, code, context, section
from blocks.text import Json, literal
from bot.alarms.sentences import is_typed_in
from bot.config.settings import Settings
from bot.execution.connectors.requirements import gets_signed_calls, needs
from bot.lib import phrases
from bot.spec import WorkflowSpec
from bot.spec.plan import can_start, own_schedules
from bot.workflows.queries import spec_of
from bot.workflows.tokens import ping_url
from storage.tables import Workflow

CURL = "curl -fsS -m 10 --retry 5 --retry-connrefused -o /dev/null"
# New for each run and the same for its retries. Cron takes no %, and not every system has uuidgen.
RID = "-d rid=$(od -An -N16 -tx1 /dev/urandom | tr -dc 0-9a-f)"
MOST_JOB_LINES = 6
# By the days of freshness that the form for a new goal gives each rhythm.
CRON_FOR = {4: "0 9 * * 1-5", 8: "0 9 * * 1", 32: "0 9 1 * *"}
NOT_PUBLIC = (
    ":warning: Cloud services cannot reach this address. For them, an admin must set `PULSE_PUBLIC_URL`."
)
REVOKING = (
    "The ping URL and every token stop working at once, and nothing can report until you make new ones. "
    "The signing secret is replaced."
)
STILL_REPORTING = (
    "The former owner’s ping URL and tokens still report. They stop when a new one first reports."
)
NO_MCP = ":warning: I do not speak MCP here. For that, an admin must install Pulse with its `mcp` extra."


def connect(workflow: Workflow, settings: Settings, tokens: int, *, welcome: bool) -> Drawn:
    spec, goal = spec_of(workflow), Target(goal=workflow.id)
    has_a_goal = spec.primary or spec.members or workflow.soul
    begun = f"I now {'hold the goal of' if has_a_goal else 'watch the jobs of'} {workflow.name}"
    title = begun if welcome else f"Connect {workflow.name}"
    blocks = [section(f"{':wave: ' * welcome}*{literal(title)}*")]
    source = spec.metrics[spec.primary].source if spec.primary else None
    if source:
        fetched = literal(f"I fetch its number myself. The source is {source.in_words()}.")
        blocks.append(section(fetched))
    if welcome and spec.members and not spec.metrics:
        gathers = f"It gathers {phrases.listed(spec.members)}, so it needs no reports of its own."
        return Drawn(title, [*blocks, section(literal(gathers))])
    if by_hand := is_typed_in(spec) and not source:
        typed = f"Give me each reading with this button, or with `/pulse report {workflow.slug} 123`."
        blocks.append(section(typed, button("Type a reading", Form.REPORT, goal, style="primary")))
    if welcome and by_hand:
        reported = f"To have a workflow report it for you, say `/pulse connect {workflow.slug}`."
        return Drawn(title, [*blocks, context(reported)])
    required = [context(literal(need)) for need in needs(spec, settings)]
    if welcome and any(step.startable for step in spec.steps.values()):
        started = f"I start its steps myself: on their schedules, or at `/pulse run {workflow.slug}`."
        return Drawn(title, [*blocks, section(started), *required])
    if welcome and source and not (spec.schedules or spec.routes or spec.watches):
        jobs = f"To have me watch its jobs too, say `/pulse connect {workflow.slug}`."
        return Drawn(title, [*blocks, *required, context(jobs)])
    if url := ping_url(workflow, settings.url):
        blocks += _ping_lines(url, spec, by_hand)
    else:
        blocks.append(section("It has no ping URL, so nothing can ping it."))
    if workflow.keeps_reporting:
        blocks.append(context(STILL_REPORTING))
    if not settings.public:
        blocks.append(context(NOT_PUBLIC))
    blocks += required
    if not welcome and gets_signed_calls(spec, settings):
        blocks += _signing(workflow)
    have = f" It has {phrases.counted(tokens, 'token')}." * bool(tokens)
    blocks.append(context(f"With a token, a workflow can also ask you questions.{have}"))
    buttons = [button("Make a token", Action.NEW_TOKEN, goal)]
    if not welcome:
        buttons.append(button("Connect a coding agent", Action.BUILDER_TOKEN, goal))
    if not url:
        buttons.append(button("Make a ping URL", Action.REPLACE_PING, goal, style="primary"))
    elif not welcome:
        ask = "The present URL stops working at once."
        buttons.append(button("Replace the ping URL", Action.REPLACE_PING, goal, ask=ask))
    if (url or tokens or workflow.keeps_reporting) and not welcome:
        buttons.append(button("Revoke all", Action.REVOKE, goal, style="danger", ask=REVOKING))
    return Drawn(title, [*blocks, *actions(*buttons)])


def new_token(workflow: Workflow, settings: Settings, token: str) -> list[Json]:
    return [
        section(f"*A new token for {literal(workflow.name)}.* Copy it now: it is shown only once."),
        _exports(settings, token),
        section("Then, in the workflow:"),
        code(
            f"pulse run -- ./your-job\npulse report {spec_of(workflow).primary or 'NAME'}=123\n"
            'pulse decide "Publish it?" --option Publish --option Hold --wait'
        ),
    ]


def builder_token(workflow: Workflow, settings: Settings, token: str, *, serves_mcp: bool) -> list[Json]:
    can = (
        "With it, an agent reads the goal, asks me for direction and gets my questions and fixes. "
        "It can pass your direction on to my memory, and can approve nothing."
    )
    header = f'--header "Authorization: Bearer {token}"'
    by_mcp = [
        section("For Claude Code, run this. Any other MCP client takes the same address and header."),
        code(f"claude mcp add --transport http pulse {settings.url}/mcp {header}"),
    ]
    return [
        section(f"*A Builder token for {literal(workflow.name)}.* Copy it now: it is shown only once."),
        *(by_mcp if serves_mcp else [context(NO_MCP)]),
        section("For an agent with a shell, which then has `pulse context` and `pulse ask`:"),
        _exports(settings, token),
        context(can),
        *([] if settings.public else [context(NOT_PUBLIC)]),
    ]


def _signing(workflow: Workflow) -> list[Json]:
    signed = "I sign its webhooks and callbacks with this secret, which Standard Webhooks libraries check:"
    ask = "Whatever checks the present secret refuses my calls until it has the new one."
    replace = button("Replace the secret", Action.REPLACE_SIGNING, Target(goal=workflow.id), ask=ask)
    return [section(signed, replace), code(workflow.signing_secret)]


def _exports(settings: Settings, token: str) -> Json:
    return code(f"export PULSE_URL={settings.url}\nexport PULSE_TOKEN={token}")


def _ping_lines(url: str, spec: WorkflowSpec, by_hand: bool) -> list[Json]:
    metric = spec.primary
    fresh_for = spec.metrics[metric].fresh_for if metric else spec.no_run_after
    cron = CRON_FOR.get(fresh_for.days if fresh_for else 0, "0 9 * * *")
    jobs = _jobs(spec, cron)
    lines = [f"{when} ./your-job; {CURL} -G {url}/$? {RID}{_naming(route)}" for when, route in jobs]
    job = [code("\n".join(lines[:MOST_JOB_LINES]))]
    if others := [route for _, route in jobs[MOST_JOB_LINES:]]:
        job.append(context(literal(f"Do the same for {phrases.one_line(phrases.listed(others), 1_000)}.")))
    test = [
        section("To test the address, paste this into a terminal. It prints OK, and records nothing:"),
        code(f"curl -sS -m 10 {url}/log"),
    ]
    if metric is None or spec.metrics[metric].source:
        several = f"With several jobs, end each line with its own name: `{_naming('nightly').strip()}`."
        job += [context(several)] * (not any(route for _, route in jobs))
        return [section("Paste this into cron, with your own command in place of `./your-job`:"), *job, *test]
    paste = "Or, to have it reported for you, paste" if by_hand else "Paste"
    measuring = [
        section(f"{paste} this into cron, with a command that prints the number in place of `./measure`:"),
        # Sent to /log it counts as no run, and so cannot hide a job's failures.
        code(f'{cron} {CURL} -G {url}/log {RID} --data-urlencode "metric={metric}:$(./measure)"'),
    ]
    watching = [section("To have a job’s failures and silences noticed too, end its line like this:"), *job]
    return measuring + ([] if by_hand else watching) + test


def _jobs(spec: WorkflowSpec, cron: str) -> list[tuple[str, str]]:
    """The times and routes of the runs that the goal expects to be told of."""
    watched, own = spec.watched_routes, own_schedules(spec)
    jobs = [
        (each.crontab or f"# Run {each.in_words()}:\n", each.route)
        for each in spec.schedules
        if each not in own
    ]
    scheduled = {each.route for each in spec.schedules}
    jobs += [(cron, route) for route in spec.routes if route not in scheduled and not can_start(spec, route)]
    # Beside scheduled routes, a run that named none could be taken for one of them.
    return [job for job in jobs if job[1] not in watched] or [(cron, "your-job" if scheduled else "")]


def _naming(route: str) -> str:
    return f" --data-urlencode route={route}" if route else ""
