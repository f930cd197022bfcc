"""Run-out distance as a power law of a slide's geometry, with a calibrated 90% interval."""

from dataclasses import dataclass

import numpy as np

from warnd.models.part import Flags, Floats, Part, require, require_finite

GEOMETRY = ("H_m", "A_m2", "V_m3", "slope_deg")
FEATURES = (*GEOMETRY, "trigger")
OPTIONAL = ("H_m", "V_m3", "trigger")
# Before a slide its drop is unknown, and often its volume, so there is a law for each case.
VARIANTS = range(4)
WITHOUT_DROP, WITHOUT_VOLUME = 1, 2  # the bits of a variant
_DROP, _VOLUME, _SLOPE, _TRIGGER = 0, 2, 3, 4


def log_terms(geometry: Floats) -> Floats:
    """Give the terms of the law for ln L: 1, ln H, ln A, ln V and the slope in degrees."""
    return np.column_stack(
        [np.ones(len(geometry)), np.log(geometry[:, :_SLOPE]), geometry[:, _SLOPE]]
    )


def terms_of_variant(geometry: Floats, variant: int | np.ndarray) -> Floats:
    """Give `log_terms`, with zero for those that the variant does without."""
    terms = log_terms(geometry)
    terms[:, 1 + _DROP] = np.where(variant & WITHOUT_DROP, 0, terms[:, 1 + _DROP])
    terms[:, 1 + _VOLUME] = np.where(variant & WITHOUT_VOLUME, 0, terms[:, 1 + _VOLUME])
    return terms


@dataclass(frozen=True, eq=False)
class RunoutLaws(Part):
    """Gives the run-out distance L in metres: its median, lower and upper bound.

    ln L = b0 + b1 ln H + b2 ln A + b3 ln V + b4 slope + margin, from the drop H, area A and volume
    V. Every array has a row for each trigger, then one for a slide whose trigger is not given.
    """

    coefficients: Floats  # trigger x variant x term
    margins: Floats  # trigger x variant x (median, lower, upper), added to ln L
    extent: Floats  # trigger x (least, greatest) x geometry, of the slides behind each

    def apply(self, rows: Floats) -> Floats:
        """Give each slide's distances, by the law for its trigger and the measures that it has."""
        trigger = self._trigger(rows)
        missing = np.isnan(rows)
        variant = WITHOUT_DROP * missing[:, _DROP] + WITHOUT_VOLUME * missing[:, _VOLUME]
        terms = terms_of_variant(rows, variant)
        log_length = np.sum(terms * self.coefficients[trigger, variant], axis=1, keepdims=True)
        log_length[~np.isfinite(log_length)] = np.nan
        return np.exp(log_length + self.margins[trigger, variant])

    def beyond(self, rows: Floats) -> Flags:
        """Mark, as rows x geometry, the values outside those of the same trigger's slides."""
        extent, geometry = self.extent[self._trigger(rows)], rows[:, :_TRIGGER]
        return (geometry < extent[:, 0]) | (geometry > extent[:, 1])

    def outside(self, rows: Floats) -> Flags:
        """Mark the slides with any measure outside those of the same trigger's slides."""
        return np.asarray(self.beyond(rows).any(axis=1))

    def width(self, inputs: int) -> int:
        """Check that every trigger has all its laws. Three columns come out."""
        require(inputs == len(FEATURES), "a run-out law takes five columns")
        shapes = [array.shape for array in (self.coefficients, self.margins, self.extent)]
        count = len(self.extent)
        require(count and shapes == [(count, 4, 5), (count, 4, 3), (count, 2, 4)], "a law is cut")
        require_finite(self.coefficients, self.margins, self.extent)
        return 3

    def _trigger(self, rows: Floats) -> np.ndarray:
        unnamed = len(self.extent) - 1
        codes = rows[:, _TRIGGER]
        return np.where((codes >= 0) & (codes < unnamed), codes, unnamed).astype(int)
