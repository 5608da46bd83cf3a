"""Pages are jinja2 templates, which escape users' text by themselves."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("orangecontrib.credal"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template_name: str, /, **values: object) -> str:
    return _TEMPLATES.get_template(template_name).render(values)
