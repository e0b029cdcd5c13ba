"""A calibration as a document, and as JSON."""

from critique.report.calibration.data import calibration_data
from critique.report.calibration.sections import calibration_document

__all__ = ["calibration_data", "calibration_document"]
