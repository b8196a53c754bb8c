"""Checks on the tables in rules/ and on the models.

check       fails if a table is out of order, or if a scalar rule or a model has no test
references  prints C that refers to each function of the library table that the headers declare
"""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parents[1]
HEADERS = """assert ctype dirent err errno fcntl fenv inttypes locale malloc math pthread sched
stdio stdlib string strings sys/mman sys/random sys/resource sys/stat sys/sysinfo sys/time sys/times
syslog threads time unistd wchar"""


def tables(source):
    """Maps the name of each table in a file of rules/ to the names of its entries."""
    text = (ROOT / "rules" / source).read_text()
    bodies = re.findall(r"^static const \w+ (\w+)\[\] = \{$(.*?)^\};", text, re.S | re.M)
    entry = re.compile(r'(?:^ {4}|= |\}, +)\{"([\w.]+)",', re.M)
    return {name: entry.findall(body) for name, body in bodies}


def preprocessed(text, *flags):
    command = ["clang", "-E", "-xc", "-", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def models():
    """Their names, without the copies for float and long double."""
    folder = ROOT / "runtime" / "models"
    text = "".join(preprocessed(f'#include "{path}"', f"-I{ROOT}") for path in folder.glob("*.c"))
    names = set(re.findall(r"\b__ad_model_(\w+)", text))
    copies = {re.sub(r"(_r)?$", rf"{suffix}\1", name, count=1) for name in names for suffix in "fl"}
    return names - copies


def tested():
    cases = (TESTS / "Inputs" / "cases.def").read_text()
    lines = re.findall(r'^CASE\w*\("([^"]+)"', cases, re.M)
    for test in [*TESTS.glob("*.c"), *TESTS.glob("*.ll")]:
        lines += re.findall(r"COVERS: (.*)", test.read_text())
    for test in (TESTS.parent / "cuda").glob("*.c*"):
        lines += re.findall(r"\b(cu(?:blas|da|dnn)\w+)\(", test.read_text())
        lines += [f"{name}_v2" for name in re.findall(r"\b(cublas\w+)\(", test.read_text())]
    return set(" ".join(lines).split())


def check():
    scalar = tables("table.c")
    required = {*scalar.pop("instructions"), *scalar["functions"], *models()}
    required |= set(tables("expand.c")["expansions"])
    problems = [f"{name} has no test" for name in sorted(required - tested())]
    others = [tables(f"{name}.c") for name in ("device", "expand")]
    for table, names in (entry for found in (scalar, *others) for entry in found.items()):
        problems += [f"{table}: {b} must precede {a}" for a, b in pairwise(names) if a >= b]
    sys.exit("\n".join(problems) or 0)


def references():
    includes = "#define _GNU_SOURCE\n" + "".join(
        f"#include <{name}.h>\n" for name in HEADERS.split()
    )
    declared = set(re.findall(r"(\w+) *\(", preprocessed(includes, "-O1", "-D_FORTIFY_SOURCE=2")))
    text = (ROOT / "rules" / "libc.c").read_text()
    rows = re.findall(r'^ {4}\{((?:"[^"]*"\s*)+),\s+"', text, re.M)
    names = [name for row in rows for name in row.replace('"', "").split() if name in declared]
    print(includes, "void *references[] = {", ", ".join(names), "};")


{"check": check, "references": references}[sys.argv[1]]()
