"""Reads the README and docs/ for the tests of this folder.

sessions DIR CLANG PLUGIN PAGE...
                            runs each `console` block in DIR, beside its page's named files
fragments DIR               writes each other C block to DIR/page/heading.h and .inc
python DIR                  writes the C files of the Python page to DIR, and its code as page.py
links                       fails on a broken link or path, a page that the README lacks, or a name
                            of <ad.h> or an option that the reference lacks
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

ROOT = Path(__file__).resolve().parents[3]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
TESTS = list(ROOT.glob("test/docs/*.test"))

FENCE = r"^```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$"
HEADING = r"^#+ (?P<heading>.*)"
FILE_NAME = re.compile(r"(?:/\*|!|#) (\w+\.(?:c|h|f90|py))(?: \*/)?\n")
AT_FILE_SCOPE = re.compile(r"#|AD_|static |__global__ |__device__ |[\w:<>]+ \**\w+\(")


@dataclass
class Block:
    section: str
    language: str
    code: str


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def prose(page: Path) -> str:
    return re.sub(FENCE, "", page.read_text(), flags=re.M)


def blocks(page: Path) -> Iterator[Block]:
    section = ""
    for found in re.finditer(f"{FENCE}|{HEADING}", page.read_text(), re.M):
        if found["heading"]:
            section = anchor(found["heading"])
        else:
            yield Block(section, found["language"], found["code"])


def run_session(session: str, folder: Path, clang: str, plugin: str) -> Iterator[str]:
    """In what a command prints, `...` stands for any text."""
    for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, expected = step.partition("\n")
        command = command.replace("build/libad.so", quote(plugin))
        command = command.replace("build/include", quote(str(Path(plugin).with_name("include"))))
        command = re.sub("^python ", f"{quote(sys.executable)} ", command)
        command = command.replace("flang-22", quote(str(Path(clang).with_name("flang"))))
        command = command.replace("clang-22", f"{quote(clang)} -Wall -Wextra")
        run = subprocess.run(f"({command}) 2>&1", shell=True, cwd=folder, stdout=subprocess.PIPE)
        printed = run.stdout.decode()
        pattern = ".*".join(map(re.escape, expected.split("...")))
        should_fail = "error:" in expected
        if not re.fullmatch(pattern, printed, re.S) or bool(run.returncode) != should_fail:
            yield f"$ {step}ended with {run.returncode} and printed\n{printed}"


def sessions(output: str, clang: str, plugin: str, *pages: str) -> Iterator[str]:
    for page in map(ROOT.joinpath, pages):
        folder = Path(output, page.stem)
        folder.mkdir(parents=True)
        for block in blocks(page):
            if name := FILE_NAME.match(block.code):
                (folder / name[1]).write_text(block.code)
            elif block.language == "console":
                for problem in run_session(block.code, folder, clang, plugin):
                    yield f"{page.name}#{block.section}: {problem}"


def split_scopes(code: str) -> tuple[str, str]:
    """A fragment has paragraphs of definitions, and then statements."""
    paragraphs = re.split(r"(?<=\n)\n(?=\S)", code)
    statements = (i for i, text in enumerate(paragraphs) if not AT_FILE_SCOPE.match(text))
    first = next(statements, len(paragraphs))
    return "".join(paragraphs[:first]), "".join(paragraphs[first:])


def fragments(output: str) -> Iterator[str]:
    for page in PAGES:
        folder = Path(output, page.stem)
        folder.mkdir(parents=True, exist_ok=True)
        for block in blocks(page):
            if block.language in ("c", "cpp", "cuda") and not FILE_NAME.match(block.code):
                for suffix, code in zip([".h", ".inc"], split_scopes(block.code), strict=True):
                    if code:
                        with (folder / (block.section + suffix)).open("a") as file:
                            file.write(code)
    return iter(())


def python(output: str) -> Iterator[str]:
    """A comment of the form `# = VALUE` becomes a check of its line."""
    code = "import numpy.testing\n"
    for block in blocks(ROOT / "docs/python.md"):
        if name := FILE_NAME.match(block.code):
            Path(output, name[1]).write_text(block.code)
        elif block.language == "python":
            check = r"numpy.testing.assert_allclose(\1, \2, 1e-3)"
            code += re.sub(r"^(.+?) +# = (.*)", check, block.code, flags=re.M)
    assert "assert_allclose" in code
    Path(output, "page.py").write_text(code)
    return iter(())


def broken_links(page: Path) -> Iterator[str]:
    for path, section in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{page.name}: there is no {path}"
        elif section and section not in map(anchor, re.findall(HEADING, prose(target), re.M)):
            yield f"{page.name}: {target.name} has no section {section}"


def missing_paths(page: Path) -> Iterator[str]:
    folders = "ir|rules|typeanalysis|activity|plugin|runtime|test|bench|scripts|cmake|examples"
    for path in re.findall(rf"`((?:{folders})/[\w./-]*)[` ]", prose(page)):
        if not (ROOT / path).exists():
            yield f"{page.name}: the tree has no {path}"


def public_names() -> set[str]:
    header = (ROOT / "runtime/include/ad.h").read_text()
    options = (ROOT / "plugin/options.c").read_text()
    features = "".join(source.read_text() for source in (ROOT / "plugin").glob("*/*.c"))
    kinds = [
        re.findall(r"\b(?:ad|AD)_\w+", header),
        re.findall(r"(?:__AD_ENTRY\(|#define )(__ad_\w+)", header),
        re.findall(r'\(word, "([\w-]+)', options),
        re.findall(r"[\w-]+", " ".join(re.findall(r'\.flags = "(.*)"', features))),
    ]
    assert all(kinds), "a pattern no longer fits its source"
    return {name for kind in kinds for name in kind}


def links() -> Iterator[str]:
    for page in PAGES:
        yield from broken_links(page)
        yield from missing_paths(page)
        if page != README and f"]({page.relative_to(ROOT)}) |" not in README.read_text():
            yield f"the README's table lacks {page.name}"
        is_tested = any(str(page.relative_to(ROOT)) in test.read_text() for test in TESTS)
        if not is_tested and any(block.language == "console" for block in blocks(page)):
            yield f"no test runs the commands of {page.name}"
    documented = set(re.findall(r"[\w-]+", (ROOT / "docs/reference.md").read_text()))
    yield from (f"the reference lacks {name}" for name in sorted(public_names() - documented))


# Each gives the problems that it finds.
TASKS: dict[str, Callable[..., Iterator[str]]] = {
    "sessions": sessions,
    "fragments": fragments,
    "python": python,
    "links": links,
}

if __name__ == "__main__":
    sys.exit("\n".join(TASKS[sys.argv[1]](*sys.argv[2:])) or 0)
