"""What a workflow needs in order to report to Pulse and ask it. It imports only the standard library.

with pulse.run("nightly"):
    if pulse.decide("Publish the draft?", ["Publish", "Hold"], expect="Publish"):
        publish()
    pulse.report(subscribers=6490)
"""

__version__ = "0.1.0"
__all__ = [
    "Context",
    "Decision",
    "Refusal",
    "Run",
    "Unreachable",
    "context",
    "decide",
    "decide_async",
    "report",
    "run",
]

TYPE_CHECKING = False  # As in api.py.
if TYPE_CHECKING:
    from pulse.api import Unreachable
    from pulse.errors import Refusal
    from pulse.library.contexts import Context, context
    from pulse.library.decisions import Decision, decide
    from pulse.library.decisions_async import decide_async
    from pulse.library.reports import report
    from pulse.library.runs import Run, run
else:
    # Every command imports this package, so each name is loaded when it is first used.
    _MODULES = {
        "Context": "library.contexts",
        "Decision": "library.decisions",
        "Refusal": "errors",
        "Run": "library.runs",
        "Unreachable": "api",
        "context": "library.contexts",
        "decide": "library.decisions",
        "decide_async": "library.decisions_async",
        "report": "library.reports",
        "run": "library.runs",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'pulse' has no attribute {name!r}")
        from importlib import import_module

        globals()[name] = value = getattr(import_module(f"pulse.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
