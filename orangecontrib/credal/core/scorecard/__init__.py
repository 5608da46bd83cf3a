"""Pooled Counts: a weighted pool of small count tables.

`factors` defines each table's range. A class's score is Σ w·log factor, and the probabilities are
the softmax of the scores. The precise counterpart has s = 0 and takes all gaps as MAR, and its best
guess is always in the set. A saved model holds its counts, cuts, weights and priors, so a later
release gives the same answers with it.

In the row to predict, a MAR gap drops the tables that use the feature. With a nonMAR gap, each
table takes the value that is worst for the comparison, the same for both classes, or is dropped if
that is worse still. Every value in a pair's table may favour the same class, so without that last
choice a mark could remove a class from the set.

The fit has these steps.

1. Each number is cut into intervals. The cuts lie at every twelfth of the rows, and at every
   twelfth of the range that is not near one of those. This grid does not look at the classes. More
   cuts go at any jumps.
2. Each feature gets its tables. A categorical feature has one. A number has up to six: one with all
   its intervals, three with 2, 3 and 6 bins of equal frequency, one with 4 bins of equal width, and
   one that is cut only at its jumps.
3. Pairs are chosen. The candidates are the categorical features with up to 100 values and the
   binnings with up to 6 bins. A pair's gain is rows × its mutual information given the class, less
   a quarter of its degrees of freedom. The best pairs with a positive gain get a table, five times
   as many as there are candidates.
4. The choice of pairs is cross-validated. It is made five times, each time without a fifth of the
   rows. When the weights are fitted, a row meets only the pairs that were chosen without it. A pair
   that was chosen k times keeps k/5 of its weight.
5. The weights minimise the leave-one-out log loss: each case is scored by counts that lack it.
   First one weight is fitted for each kind of table (classes, categorical, numeric, pair). Then
   each table gets its own, with a penalty that pulls it toward its kind's. The penalty is stronger
   when there are few cases.
6. A fit that could be chance is simplified, so that the model decides nothing on pure noise. This
   is a likelihood-ratio test against a model that knows only the class frequencies. If the log
   likelihood rises by less than 3, no feature is used; if by less than 7, all tables of a kind
   share one weight. A single table that is clearly significant by itself, after correcting for the
   number of tables, lifts both limits.

The order of rows and columns changes nothing, and neither does the order in which classes or values
are declared.

The counts use every row. Pairs and weights use a sample of at most 10,000 rows, and the weights use
fewer when there are very many tables or classes. With hundreds of features, only those that say
most by themselves are paired.
"""
