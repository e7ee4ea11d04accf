"""The opening notebook: every name that it uses, besides those in `lk`."""

from lecturekit.lectures.start.course_map import draw_course_map

__all__ = ["draw_course_map"]
