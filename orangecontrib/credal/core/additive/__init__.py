"""The credal additive model: a logistic model whose scores are sums of curves and tables.

1. Each feature gets its shapes. A number has a straight line, and a random walk over knots near its
   quantiles. A monotone number has steps between its knots that may go only one way.
2. The penalties are learned. Newton's method maximises the likelihood under a Gaussian prior. Each
   feature's line, bends, values and gap have a prior variance of their own, which MacKay's evidence
   update sets, with a pull toward the variance of their kind. No variance exceeds 100, so classes
   that separate perfectly get finite points. Updates that swing to and fro are slowed down.
3. Jumps and special values are added. A score test of the residuals tries up to 1,000 thresholds
   and single values of each number. A jump must gain 0.6·log(rows × numbers) in log evidence, and
   have five cases on each side. A value needs five cases, and a smaller gain if few values repeat.
   A number gets at most four such finds. The search ends once it finds only slight jumps.
4. Pairs are added. They are sought among the 40 features whose points vary most, leaving out
   categories with over 15 values. A pair must gain the log of the number of pairs tried, and at
   least 2.5.
5. A fit that luck could explain is damped. If all lines together gain less than 4 in log evidence,
   their prior variances shrink to a fifth.

A short model's features are chosen first, and the steps above then see only those. Starting from
the kept ones, the feature with the most log evidence beyond those before it is added, by a score
test that allows for its direction and its best pair. Leaving out a column that was not chosen thus
seldom changes the choice: with five features, it did so in none of the 122 trials of
`tests.studies.points`.

The variances come from the curvature at the maximum, class by class. With more than 1,000 shapes,
which is about 110 numeric features, only its diagonal is used.

Beyond 10,000 distinct rows the fit saves time. It takes fewer steps, and estimates the curvature
for them and for the penalties from a sample that favours rare values and classes. The points, their
variances and the tests for jumps, special values and pairs still come from all rows.

Knots and jumps are round numbers, so that they do not give a row away. A knot moves up to a fifth
of the way to the next, and a jump is tried at round numbers between the values. Each has at most
three digits, of itself or of the feature's spread if that is less. A number with up to nine values
keeps as knots those that five cases have.
"""
