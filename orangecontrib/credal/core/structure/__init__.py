"""Learning which feature depends on which.

An arc's gain is over the rows where both features are known; the MDL penalty counts all rows. Ties
go to the earlier column, and each tree is rooted at its feature with the most arcs.

The cautious rule ranks arcs by gain - cost/2, the excess over chance, and tries the best five per
feature in that order. It keeps an arc that closes no cycle and raises u65 by more than one standard
error. It keeps the forest only if that beats having no arcs by two standard errors. It scores at
most 10,000 rows, always with s = 1 and ε = 0.05, so TAN and TANC share their arcs at any caution.
The two thresholds were chosen on the data sets that measure the rule in doc/reproduction.md; there,
nearby values score within 0.002 of them.

Every rule starts from the `required` arcs, skips `forbidden` pairs, and adds no arc that would give
a feature a second parent or turn a required arc. A tree is rooted at the feature with the most arcs
among those that allow this. The full rules take the best-scoring of the forests with the most arcs:
the spanning tree through the required arcs if it can be so directed, and otherwise Edmonds' optimum
branching. The cautious rule keeps its own arcs if the forest beats, by two standard errors, either
no arcs or the required ones alone. `removed` pairs lose their arc afterwards. A given structure
loses the arcs that clash with a constraint; if one closes a cycle of three or more, a warning names
it. A required arc at a feature with no cut is left out with a warning.
"""
