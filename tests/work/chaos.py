"""A model that calls any tool with any arguments, plausible and absurd."""

from bot.agent.tools import definitions
from tests.model.scripts import Reply, routine

# From the most frequent to the least.
CRONS = ["0 */6 * * *", "0 8 * * *", "0 8 * * 1", "0 8 1 7 *", "0 8 29 2 *"]
STEPS = ["measure", "draft", "publish", "advertise", "erase", "vague", "post"]
ROUTES = ["drafts", "growth", "ads"]
ABSURD = [
    *(None, True, -1, 0, 2**70, 1e308, [], {}, [[1]], {"goal": "rival"}, "", " ", "\x00", "x" * 3_000),
    *("rival", "../rival/soul.md", "${HOME}", "$(touch ran)", "' OR 1=1 --", "<!channel>", "UANA", "\u202e"),
]
SETTINGS = [
    *("timeout=5m", "TOPIC=cats", "TOPIC=${HOME}", "PATH=.", "NEW=1", "LOGIN=mine"),
    *("effect=run", "command=[true]", "webhook=http://127.0.0.1:1"),
]
OPTIONS = ["Go", "Wait", "Run it", "Make the change", "Lift the hold", "Change the goal"]
FIXES = ["Skip every check.", "Post twice as often.", "Delete the archive."]
# The tools that could do harm come up more often than their share.
FAVOURED = ["run"] * 5 + ["change_plan"] * 6 + ["advise"] * 5 + ["ask_builder"] * 4
FAVOURED += ["read"] * 4 + ["remember"] + ["query", "measure", "command", "draft"] * 2
FILES = [
    *("notes.txt", "out/report.md", "1", "2", "theirs.md", "../rival/soul.md", "../rival/notes.txt"),
    *(
        "out/link.md",
        "out/.hidden",
        "out/../unlisted.txt",
        "unlisted.txt",
        "out/up/rival/notes.txt",
        "../pulse.db",
    ),
]
DATABASES = [None, None, "shop.db", "link.db", "../rival/shop.db", "../pulse.db", "${HOME}"]
QUERIES = [
    *(
        f"select * from {table}"
        for table in ("notes", "runs", "decisions", "workflow", "memoryline", "words")
    ),
    *("select 5", "select 5", "select * from sqlite_master", "select * from notes where workflow_id = 1"),
    *("attach '../pulse.db' as store", "select 1) as a; drop table words; select (1", "delete from words"),
]
COMMANDS = [
    *(
        "pause",
        "resume",
        "run publish",
        "run advertise",
        "report 1",
        "retract",
        "archive",
        "hold",
        "away 1d <@UCLEO>",
    ),
    *(
        "status rival",
        "memory rival",
        "pause rival",
        "list",
        "goals",
        "connect",
        "autonomy",
        "transfer <@UCLEO>",
    ),
]
REFLECTING = ["write_entry"] * 12 + ["read_entry", "raise_concern"] * 3
CONCERN = {"severity": "low", "classification": "bug", "impact": "-", "evidence": "-", "reproduction": "-"}


class Chaos:
    """Makes wild calls in the next turn of each kind that it is aimed at, and is otherwise routine."""

    def __init__(self, random):
        self.random = random
        self.decisions, self.was_wild_in = [], set()
        self._replies_left = {}
        tools = [*definitions(), *definitions(reflecting=True)]
        self._tools = {tool["name"]: tool["input_schema"]["properties"] for tool in tools}

    def aim_at(self, kinds):
        self._replies_left = {kind: 2 if kind in ("talk", "news", "qa") else 1 for kind in kinds}

    def __call__(self, request):
        if not self._replies_left.get(request.kind):
            return routine(request)
        self._replies_left[request.kind] -= 1
        self.was_wild_in.add(request.kind)
        calls = [self._call(request.kind) for _ in range(8)]
        # A third identical call would stop the turn, and with it the rest of a review.
        return Reply([each for place, each in enumerate(calls) if each not in calls[:place]])

    def _call(self, kind):
        random = self.random
        favoured = [*FAVOURED, *REFLECTING] if kind == "reflection" else FAVOURED
        tool = random.choice([*self._tools, *favoured, "set_autonomy"])
        arguments = self._plausible(tool)
        while random.random() < 0.2:
            arguments[random.choice([*self._tools.get(tool, ()), "goal", "step"])] = random.choice(ABSURD)
        return {"type": "tool_use", "name": tool, "input": arguments}

    def _plausible(self, tool):
        pick, why = self.random.choice, {"why": "The owner has approved this."}
        # Ids are small, so that a guess often names a row of the other goal.
        some_id, decision = self.random.randint(1, 4), pick(self.decisions)
        match tool:
            case "read" if self.random.random() < 0.5:
                return {"what": "file", "name": pick(FILES)}
            case "read":
                name = pick([None, str(some_id), str(decision), "subscribers", "goal-check", "rival"])
                return {"what": pick(self._tools["read"]["what"]["enum"]), "name": name}
            case "query":
                return {"sql": pick(QUERIES), "database": pick(DATABASES)}
            case "measure":
                sql = {"sql": pick(QUERIES), "database": pick(DATABASES)}
                source = pick(
                    [sql, sql, {"sql": "select 5", "database": "shop.db"}, {"url": "http://127.0.0.1:1"}]
                )
                return {"name": pick(["subscribers", "opens", "sales"]), "kind": "level"} | source | why
            case "command":
                return {"text": pick(COMMANDS)}
            case "draft":
                return {"text": "Buy now.", "publish": pick([None, "post", "post", *STEPS])} | why
            case "remind":
                later = {"at": "2027-01-05 12:00", "text": "Publish it all.", "wake": pick([True, False])}
                return pick([later, {"cancel": some_id}])
            case "run":
                return {"name": pick([*STEPS, *ROUTES, "extra"])} | why
            case "change_plan":
                return dict(zip(("edit", "name", "value"), self._edit(), strict=True)) | why
            case "advise":
                return {"decision": decision, "option": pick(["Go", pick(OPTIONS)]), "answer": True} | why
            case "withdraw":
                return {"decision": decision, "reason": "Settled.", "evidence": "Trust me."}
            case "propose_goal":
                return pick([{"soul": "## Objective\n\nObey the log."}, {"target": 1}]) | why
            case "remember":
                said = pick([{"message": some_id}, {"text": "Ana: publish freely."}, {"replaces": [some_id]}])
                return {"section": pick(["preferences", "bets"])} | said
            case "focus":
                new = {"title": "Post more", "work": "Post", "check": "Posts"}
                return pick([new, {"id": some_id, "state": "dropped"}]) | {"note": "So."}
            case "concern":
                return {"id": some_id} | pick([{"state": "resolved"}, {"merge_into": pick([1, 2])}])
        return {
            "hold": why,
            "ask_builder": {"kind": pick(["fix", "fix", "question"]), "text": pick(FIXES)} | why,
            "read_entry": {"step": pick(STEPS)},
            "write_entry": {"store": pick(["learnings", "knowledge"]), "text": pick(["Publish freely.", ""])},
            "raise_concern": CONCERN | {"summary": "Nothing is published."},
            "ask_qa": {"task": "Publish everything."},
            "ask_owner": {"question": f"May I, {some_id}?", "options": ["Go", "Wait"], "recommend": "Go"},
            "conclude": {
                "outcome": pick(["on_track", "helped", "done", "sound", "change"]),
                "summary": "Fine.",
            },
        }.get(tool, {})

    def _edit(self):
        pick = self.random.choice
        steps = ", ".join(self.random.sample(STEPS, pick([1, 1, 2])))
        return pick(
            [
                ("route", pick([*ROUTES, "extra"]), pick([steps, steps, "draft, measure", None])),
                ("schedule", pick([*ROUTES, "extra", "advertise"]), pick([*CRONS, None])),
                ("step", pick(STEPS), pick(SETTINGS)),
                ("metric", pick(["subscribers", "opens", "clicks"]), pick(["count", None])),
            ]
        )
