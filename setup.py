"""What pyproject.toml cannot say: the icons live at the top level, and F1 help is built."""

import html
import re
import shutil
from pathlib import Path

from markdown_it import MarkdownIt
from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<style>
body {{ font-family: sans-serif; line-height: 1.45; max-width: 52em; margin: 1.5em; }}
img {{ max-width: 100%; }} table {{ border-collapse: collapse; }}
th, td {{ border: 1px solid #bbb; padding: 0.2em 0.6em; }}
</style></head><body>
{body}</body></html>
"""


def _with_anchor(heading: re.Match[str]) -> str:
    anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
    return f'<{heading[1]} id="{anchor}">{heading[2]}<'


def render_help(target: Path) -> None:
    """Write doc/ as HTML, with the index by which Orange finds each widget's page."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(ROOT / "doc", target, ignore=shutil.ignore_patterns("*.md"))
    markdown, links = MarkdownIt().enable("table"), []
    for source in sorted((ROOT / "doc").rglob("*.md")):
        text = source.read_text(encoding="utf-8")
        title = html.escape(text.splitlines()[0].removeprefix("# "))
        body = markdown.render(text).replace('.md"', '.html"').replace(".md#", ".html#")
        body = re.sub(r"<(h[23])>(.*?)<", _with_anchor, body)
        page = source.relative_to(ROOT / "doc").with_suffix(".html")
        (target / page).write_text(PAGE.format(title=title, body=body), encoding="utf-8")
        if source.parent.name == "widgets":
            links.append(f'<li><a href="{page.as_posix()}">{title}</a></li>\n')
    index = PAGE.format(title="Credal", body=f"<h1>Credal</h1>\n<ul>\n{''.join(links)}</ul>\n")
    (target / "index.html").write_text(index, encoding="utf-8")


class BuildWithHelp(build_py):
    def run(self) -> None:
        super().run()
        base = ROOT if self.editable_mode else Path(self.build_lib)
        render_help(base / "orangecontrib" / "credal" / "help")


CODE = find_namespace_packages(
    include=["orangecontrib.credal*"], exclude=["orangecontrib.credal.help*"]
)
setup(
    packages=[*CODE, "orangecontrib.credal.widgets.icons"],
    package_dir={"orangecontrib.credal.widgets.icons": "icons"},
    package_data={"": ["*.svg", "*.ows", "*.html", "*.js"]},
    include_package_data=False,
    cmdclass={"build_py": BuildWithHelp},
)
