"""Whether a new release may replace the current one."""

from dataclasses import dataclass

from gramtune.schemas.manifest import Manifest

# Rates are ratios of counts. A change of exactly the tolerance must not fail by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Tolerance:
    """How many percentage points CA may fall, and FA may rise."""

    ca: float = 5.0
    fa: float = 2.0


def objections(old: Manifest, new: Manifest, tolerance: Tolerance) -> list[str]:
    """Why `new` should not be promoted over `old`: empty if it may be."""
    found = []
    for metric, worse, verb, allowed in (
        ("ca", -1, "falls", tolerance.ca),
        ("fa", +1, "rises", tolerance.fa),
    ):
        before, after = (old.metrics or {}).get(metric), (new.metrics or {}).get(metric)
        if before is None:
            continue
        if after is None:
            found.append(f"{metric.upper()} was {before:.1f} and is no longer measured")
        elif worse * (after - before) > allowed + _ROUNDING:
            found.append(
                f"{metric.upper()} {verb} from {before:.1f} to {after:.1f}, "
                f"by more than {allowed:g} points"
            )
    return found
