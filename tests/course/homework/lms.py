"""Downloads and gradebooks as Canvas and Moodle write them.

A hand-in is (student number, file name, bytes, late). Student 7 is called "Student 007", and has
the ID `student_id(7)`. A download maps paths to bytes: save it with `as_zip` or `as_folder`.
"""

import csv
import io
import re
import zipfile

TITLE = "Homework 1"


def student_id(number):
    return f"s{20270000 + number}"


def canvas_download(hand_ins, *, names=None, anonymous=False):
    files = {}
    for index, (number, file_name, content, late) in enumerate(hand_ins):
        first, last = _name(number, names)
        name = None if anonymous else re.sub(r"\W", "", f"{last}, {first}".lower())
        user = f"anon_x{number:04}" if anonymous else str(4000 + number)
        start = "_".join(
            part for part in [name, "LATE" if late else None, user] if part is not None
        )
        is_online = file_name in ("text.html", "link.html")
        end = file_name if is_online else f"{880000 + index}_{file_name}"
        files[f"{start}_{end}"] = content
    return files


def moodle_download(hand_ins, *, names=None, anonymous=False, folders=True):
    """Lateness shows only in the worksheet."""
    files = {}
    for number, file_name, content, _ in hand_ins:
        name = "Participant" if anonymous else " ".join(_name(number, names))
        name = re.sub(r"""[&<>"`|':\\/]""", "", name.replace("_", " "))
        plugin = "onlinetext" if file_name == "onlinetext.html" else "file"
        start = f"{name}_{9000 + number}_assignsubmission_{plugin}"
        files[f"{start}{'/' if folders else '_'}{file_name}"] = content
    return files


def canvas_gradebook(
    numbers, *, out_of=10, titles=(TITLE,), marks=None, names=None, separator=",", decimal="."
):
    """`marks` holds the cells that are already filled, by student number."""
    n, read_only = len(titles), ["(read only)"] * 2
    headings = [f"{title} ({501 + index})" for index, title in enumerate(titles)]
    identity = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    maximum = f"{out_of:.2f}".replace(".", decimal)
    rows = [
        [*identity, *headings, "Current Score", "Final Score"],
        [""] * 5 + ["Manual Posting"] * n + ["", ""],
        ["    Points Possible", "", "", "", "", *[maximum] * n, *read_only],
    ]
    for number in numbers:
        first, last = _name(number, names)
        who = [f"{last}, {first}", 4000 + number, student_id(number), f"login{number}", "Section A"]
        rows.append([*who, *[(marks or {}).get(number, "")] * n, "", f"0{decimal}00"])
    rows.append(["Student, Test", 3999, "", "5f2c9a", "Section A", *[""] * n, "", f"0{decimal}00"])
    return _csv(rows, separator, "utf-8-sig" if separator == ";" else "utf-8")


def moodle_worksheet(numbers, *, late=(), out_of=10, marks=None, names=None, anonymous=False):
    rows = [["Identifier", "Full name", "ID number", "Email address", "Status", "Grade"]]
    rows[0] += ["Maximum grade", "Grade can be changed", "Last modified (submission)"]
    rows[0] += ["Last modified (grade)", "Feedback comments"]
    for number in numbers:
        who = [" ".join(_name(number, names)), student_id(number), f"login{number}@example.edu"]
        status = "Submitted for grading" + " - 2 hours 5 mins late" * (number in late)
        grade = [(marks or {}).get(number, ""), f"{out_of:.2f}", "Yes"]
        times = ["Monday, 4 January 2027, 9:05 AM", "-"]
        rows.append([f"Participant {9000 + number}", *who, status, *grade, *times, ""])
    return _csv([row[:1] + row[4:] for row in rows] if anonymous else rows, ",", "utf-8-sig")


def moodle_export(numbers, *, titles=(TITLE,), marks=None, names=None, separator=","):
    rows = [["First name", "Last name", "ID number", "Institution", "Department", "Email address"]]
    rows[0] += [f"Assignment: {title} (Real)" for title in titles]
    rows[0] += ["Course total (Real)", "Last downloaded from this course"]
    for number in numbers:
        who = [*_name(number, names), student_id(number), "", "Physics"]
        grades = [(marks or {}).get(number, "-")] * len(titles)
        rows.append([*who, f"login{number}@example.edu", *grades, "-", 1799053500])
    return _csv(rows, separator, "utf-8")


def marks_in(gradebook, heading, separator=","):
    """The cells of the first column whose heading contains `heading`, by student number."""
    text = io.StringIO(gradebook.decode("utf-8-sig"), newline="")
    header, *rows = csv.reader(text, delimiter=separator)
    at = next(at for at, name in enumerate(header) if heading in name)
    numbers = (re.search(r"login(\d+)|Participant 9(\d+)", " ".join(row)) for row in rows)
    return {int(n[1] or n[2]): row[at] for n, row in zip(numbers, rows, strict=True) if n}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_zip(files, path):
    path.write_bytes(zipped(files))
    return path


def as_folder(files, path):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def _name(number, names):
    return (names or {}).get(number, ("Student", f"{number:03}"))


def _csv(rows, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(encoding)
