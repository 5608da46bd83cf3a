"""A file with every kind of attribute, and a way to compare tables."""

from scipy import sparse

CLEAN = """% A comment
@relation weather
@attribute 'the sky' {sunny, 'very, very wet', '?', café}
@attribute heat numeric
@attribute note string
@attribute day date "dd.MM.yyyy"
@attribute play {yes, no}
@data
sunny,21.5,'50% \\'sure\\'',02.01.1970,yes
'very, very wet',?,plain,?,no,{2.5}
'?',-1e2,?,01.01.1970,?
café,3,"a\\tb",03.01.1970,no
"""


def content(data):
    parts = data.domain.attributes, data.domain.class_vars, data.domain.metas
    columns = [
        [(type(v), v.name, getattr(v, "values", None), v.attributes) for v in p] for p in parts
    ]
    X = data.X.toarray() if sparse.issparse(data.X) else data.X
    metas = [[x if isinstance(x, str) else float(x) + 0 for x in row] for row in data.metas]
    return columns, str([(X + 0).tolist(), (data.Y + 0).tolist(), metas, data.W.ravel().tolist()])
