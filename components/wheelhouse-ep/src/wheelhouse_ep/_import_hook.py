"""Decides whose package `import deep_ep` gives.

DeepEP and sgl-deep-ep install a folder deep_ep/, so ours lies inside wheelhouse_ep/, where neither wheel can
overwrite the other. Python runs this file at each start, so it imports little.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

VARIABLE = "WHEELHOUSE_EP_AS_DEEP_EP"
_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_API = os.path.join(_PACKAGE, "api")


def our_spec() -> ModuleSpec | None:
    """None in a source tree, where deep_ep/ is an ordinary package."""
    return PathFinder.find_spec("deep_ep", [_API])


def _other_spec() -> ModuleSpec | None:
    """Only a folder counts, since deep_ep.py is ours."""
    specs = [PathFinder.find_spec("deep_ep", [entry]) for entry in sys.path]
    # An editable installation may have a finder of its own.
    for finder in sys.meta_path:
        if getattr(finder, "__module__", "").startswith("__editable__"):
            specs.append(finder.find_spec("deep_ep", None))
    ours = os.path.realpath(os.path.join(_API, "deep_ep", "__init__.py"))
    for spec in specs:
        if spec and spec.origin and spec.submodule_search_locations and os.path.realpath(spec.origin) != ours:
            return spec
    return None


def _owners() -> list[tuple[str, bool]]:
    """The distributions that have installed a package deep_ep, and whether its __init__.py is still there."""
    from importlib.metadata import distributions

    first = "deep_ep/__init__.py"
    return [
        (f"{each.metadata['Name']} {each.version}", os.path.exists(str(each.locate_file(first))))
        for each in distributions()
        if f"\n{first}," in "\n" + (each.read_text("RECORD") or "")
    ]


def describe_mixture() -> str | None:
    """What else here provides deep_ep, and what to do about it."""
    if our_spec() is None:
        return None
    other = _other_spec()
    if other is None:
        # Earlier wheels of ours shared that file, and removed it when they were upgraded.
        has_remains = any(os.path.isdir(os.path.join(entry, "deep_ep")) for entry in set(sys.path) - {_API})
        damaged = [name for name, is_whole in _owners() if not is_whole] if has_remains else []
        return f"{damaged[0]} has lost its deep_ep/__init__.py; reinstall or remove it." if damaged else None
    owner = next((name for name, is_whole in _owners() if is_whole), "another package")
    return (
        f"both wheelhouse-ep and {owner} ({os.path.dirname(other.origin or '')}) provide deep_ep. "
        f"Set {VARIABLE}=1 for ours, which is the default, or {VARIABLE}=0 for the other."
    )


class Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "deep_ep" or (ours := our_spec()) is None:
            return None
        choice = os.environ.get(VARIABLE, "")
        if choice not in {"", "0", "1"}:
            raise ValueError(f"{VARIABLE} must be 0 or 1, not {choice!r}")
        if choice == "0":
            if (other := _other_spec()) is None:
                raise ModuleNotFoundError(
                    f"{VARIABLE} is 0, and no other package provides deep_ep", name=name
                )
            return other
        if choice == "" and (mixture := describe_mixture()):
            import warnings

            warnings.warn(f"wheelhouse-ep: {mixture}", RuntimeWarning, stacklevel=1)
        return ours


def install() -> None:
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)
