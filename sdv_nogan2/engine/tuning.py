"""The numbers that were chosen by judgement or by trial, stage by stage. None is part of a saved model."""

DEFAULT_REGULARISATION = 0.3  # the part of a split's difference that the checking half must repeat
POOL_REGULARISATION = DEFAULT_REGULARISATION / 2  # for learning from synthetic rows, which are nobody's
GLANCE_ROWS = 2000  # enough rows for a rough estimate
PRIVACY_RANGE = 9  # how many times stronger regularisation is at privacy 1 than at 0
USUAL_UNITS = 2000  # with fewer, regularisation grows, as more of each unit shows in whatever is learnt
SIZE_POWER_BELOW = 0.8  # the power of the ratio by which it grows below that number
SIZE_POWER_ABOVE = 0.35  # and by which it falls above
LEAST_SIZE_FACTOR = 0.45
MOST_SIZE_FACTOR = 1.8
USUAL_COLUMNS = 40  # with more, regularisation grows in proportion,
WIDTH_FACTOR = 2.0  # up to this factor

# Segments
FEW_VALUES = 12  # a column of no more is like a set of categories, with no curve through it
MAX_POINT_MASSES = 8192  # in one column
MANY_UNITS = 40  # a value that so many hold is a point mass: one more or less says little
SPIKE_DEVIANCE = 14  # the Poisson deviance at which a rarer value is one too
SPIKE_NEIGHBOURS = 3  # the values on either side against which that is measured
OPEN_SHARE = 0.05  # where this share of units hold a value alone, values also repeat by luck
LUCK = 2  # how many times more holders a point mass then needs
STRAY_SHARE = 0.02  # of units: fewer between point masses are slips in a list of codes
CODE_SHARE = 0.05  # of units: so few outside the point masses of a column of few values hold odd codes
CHASM = 2  # a gap this many times the spread on either side is not bridged
TAIL_SHARES = (0.3, 0.18, 0.12)  # of an end segment's rows, for each step beyond it
TAIL_SUM_SHARE = 0.02  # of all rows' distances from the median: the most that such steps may add

# Smoothing a marginal
KNOTS = 0.6  # first knots, for each cube root of the units
UNITS_FOR_A_KNOT = 250  # a large table starts with more, since each says less of any one unit
KNOT_ERRORS = 2.5  # standard errors by which units must stray from the curve to earn another knot
SUM_ERRORS = 0.3  # and by which a piece of the curve must miss its units' sum, to be corrected on its own
RANGES = 3  # straight pieces of the curve, for each square root of the units
MAX_RANGES = 1024

# Swapping the sizes of units
SIZE_SWAP_TRIES = 40  # for each unit
MOST_SIZE_SWAP_TRIES = 100_000  # in one block
SIZE_SWAP_RATIO = 2.0  # the most by which a unit's size may differ from the one that it was drawn for
SIZE_SWAP_MEAN_WEIGHT = 3.0  # of the error in a mean, beside that in a count

# Binning
MAX_OWN_BINS = 112  # a column of no more segments gives each its own bin,
MAX_RANGE_SHARE = 0.2  # unless this share of them are ranges
MAX_SHARED_BINS = 80  # for any other column of numbers
CODES_FOR_A_BIN = 1.25  # trees split such a column a little finer than it is predicted
CONTEXTS = 12  # aimed at, which leaves room for what stands apart
APART_SHARE = 0.3  # of rows, for a point mass to stand apart from the regression
APART_SHARE_AT_END = 0.03  # the same for the least or greatest value, which is often a floor or a cap
APART_RATIO = 2.5  # and how many times the rows of either neighbour it needs

# Families of categories
MAX_DESCRIBERS = 50  # the columns by which categories are compared
SIGNAL_TO_NOISE = 2.0  # for a principal component of their profiles to count
FAMILY_AGREEMENT = 0.9  # beyond chance, of two rows of one category, in a column that it nearly fixes

# Screening
SCREEN_ROWS = 20_000  # the most on which associations are measured
SCREEN_WORK = 1e9  # and the most rows times columns squared
MAX_PARENTS = 24  # earlier columns that a model sees
MAX_BALANCED = 12  # of those, the ones whose counts its swaps balance
MAX_RESIDUALS = 4  # of earlier columns, among the features of one
PARTIAL_ERRORS = 2.8  # standard errors at which a column that adds something new goes ahead of stronger ones
MOST_SCORES = 600  # ranks and marks of all columns together, in that test
MAX_CROSS_COLUMNS = 300  # searched for pairs that matter only together
MAX_CROSSES = 2  # such pairs for one column
CROSS_ERRORS = 5.5  # standard errors that a pair's effect needs
CROSS_RATIO = 1.5  # and how many times the effect of either column alone
FITTED_CODES = 64  # most quantile bins of a prediction or residual that trees split on

# Regression
FEWEST_REGRESSION_ROWS = 3000
MOST_REGRESSION_ROWS = 20_000  # more would hardly move a coefficient
REGRESSION_SHARE = 0.25  # of the rows, between those
TRIAL_ROWS = 1000  # on which the spaces are compared
MIN_TREND_ROWS = 30  # with fewer, raking alone models a number
MIN_TREND_BINS = 10  # likewise
MAX_TERMS = 40
ROWS_FOR_A_TERM = 10  # a second limit on the terms
MAX_INDICATORS = 24  # candidate terms from one column's categories
PRODUCT_FACTORS = 6  # the leading terms whose products are candidates too
TERM_PENALTY = 1.2  # times that of BIC, at no regularisation
TERM_PENALTY_SLOPE = 4  # added for each unit of regularisation
CAUCHY_WIDTH = 3  # mean residuals at which a row's weight is halved
TRIAL_PASSES = 2  # of reweighted least squares, to compare spaces
PASSES = 6  # and to fit
SPREAD_FLOOR = 0.1  # of the mean residual, added before taking logarithms
EXACT_SCALE = 0.008  # residuals this small, against the column's own spread, make a relation exact

# Boosting a centre and a scale
MAX_LOCATION_TREES = 80  # tried for one column
LOCATION_STEP = 0.3  # the learning rate
LOCATION_PRIOR_ROWS = 20  # a leaf of so many rows takes half its step
MAX_PULL = 2.0  # scales up to which a residual counts towards the centre
MAX_SIZE = 5.0  # and towards the scale
MIN_STRETCH = 0.05  # the least that a leaf's residuals may ask to multiply its scale by
SHAPE_BANDWIDTH = 110  # cells over which residuals are smoothed, times the cube root of the rows
LEAST_RANDOM_EFFECT = 0.1  # the share of the variance left that many categories must explain for a shift each

# Trees. Penalties and gains are in units of the gradients' variance.
MIN_CHOOSERS = 4  # rows of the choosing half on either side of a split
MIN_CHECKERS = 2  # and of the checking half
ORDERED_PENALTY = 1.5  # for choosing among ordered codes, times the logarithm of their number
CATEGORY_PENALTY = 1.2  # for choosing among categories, times their number
CATEGORY_PRIOR_ROWS = 8  # shrinks the means by which categories are lined up
GROWING_ROWS = 24_000  # about the most on which one tree is grown; all rows then give its leaves their values
COARSE_CODES = 32  # the most cells of an ordered feature, while features compete for a split
SPLIT_PRICE = 0.5  # taken from each split's confirmed gain
GAIN_TO_KEEP = 6  # a tree that gains less is dropped, and counts as a failure
MIN_TREE_GAIN = 1.5e-3  # a plain gain for each unit: less is a failure too
PATIENCE = 3  # failures, less successes, that end a forest
ROWS_FOR_A_LEAF = 40  # sizes the first tree before pruning
MIN_LEAVES = 12  # for later trees, which get more where the last ones kept many

# Raking
MAX_RAKING_TREES = 100  # tried for one column
TREE_STEP = 0.38  # the learning rate of a tree
REVISIT_STEP = 0.5  # of its second turn
TABLE_STEP = 0.75  # and of a table
TREE_PSEUDO_COUNTS = (1, 4, 16, 64)  # strengths of the prior to choose among
TABLE_PSEUDO_COUNTS = (*TREE_PSEUDO_COUNTS, 256)  # a table's cells are smaller than leaves
BANDWIDTHS = (0.015, 0.04, 0.1)  # of smoothing across ordered bins to choose among, as shares of the bins
TABLE_STRETCHES = 20  # into which a table cuts an ordered feature
TABLE_EVIDENCE = 2.0  # held-out nats that a table must gain, at the default regularisation
MEMORY_COST = 0.1  # the charge on what a setting gains on its own rows and not on the others
MARGIN_PASSES = 3  # of raking to a column's own shares
MARGIN_TOLERANCE = 0.004  # the relative error that ends it

# Effects
FALSE_EFFECTS = 0.3  # the share of the effects given their full size that may be chance
EFFECT_LEVEL = 0.1  # and the largest p-value of any
EFFECT_CATEGORIES = 5  # the most of one column that have an effect
EFFECT_SHARE = 0.025  # the least share of the rows for such a category
EFFECT_LEAST_VARIANCE = 0.02  # of a contrast: where less is left, an effect would be tested against no noise
EFFECT_MAX_STEP = 6.0  # the largest change of log-odds in one step

# Meeting the marginal, and swapping
REDRAWS_FOR_A_ROW = 300  # the budget of draws, for each row of a bin that is overfull
LEAST_REDRAWS = 20_000  # and besides
SHARP = 1.0  # bins wider than so many scales: a row moved to another would stand out, so values shift by rank
REDRAWS_AT_A_PRICE = 4  # from each pool, before prices move
PRICE_STEP = 0.01  # the share by which they move
SWAP_EFFORT = 15  # proposals, for each square root of rows times cells
MAX_SWEEPS = 6  # proposals for each row
SWAP_REACH = 512  # rows ahead among which a partner is drawn, few enough to stay in cache
SWAPPED_SIZE = 10  # times the rows of the table: a larger sample of several blocks is not swapped
SWAP_REPORTS = 4  # points in the history of the loss

# Holding statistics: which
HELD_FOR_A_UNIT = 0.4  # products, at the default privacy: twice as many at 0, and none at 1
MOST_HELD = 600
MOST_REGRESSORS = 150
HELD_LABELS = 13  # the most of one column
SKEWNESS = 2  # beyond which an amount is taken in logarithms,
LOGARITHM_OFFSET = 0.05  # after adding this quantile of its positive values
LARGEST_PART = 0.5  # of a statistic's variance, that one unit may make
WHITENING_STEP = 2  # to which the whitening is rounded: about four standard errors
DEPARTURE_WORTH = 0.4  # of a missed bend, against a missed slope, where not all can be held
MEAN_PRIORITY = 2  # of a mean's error, against a product's
WEIGHTED_PRIORITY = 8  # and of a weighted mean's, which no marginal keeps
HOLDING_TRIAL_ROWS = (1000, 10_000)  # the fewest and the most

# Holding statistics: exchanging
HELD_TOLERANCE = 0.3  # standard errors
PRESERVED_TOLERANCE = 0.02
SPARE_FOR_DISTANCE = 4  # spare units for a kept one, for each standard deviation from the targets
FEWEST_SPARE = 1000  # rows of a round, since fewer take hardly less time
MOST_SPARE = 3  # for each kept unit, in all the rounds
MOST_SPARE_FOR_ANALYSES = 20
FULLY_HELD_UNITS = 3000  # of more, only the geometric mean with this number counts towards that
SHORTLIST_ROWS = 1500  # kept ones in a round, and as many spare
SPARE_FOR_A_LISTED = 4  # the most that are drawn for each of those
EXCHANGE_SWEEPS = 8
KEPT_COMPARED = 8  # for one exchange
SPARE_COMPARED = 16
CONTEXT_WEIGHT = 1.0  # of the chi-squared of a column's coarse groups, against the statistics',
BIN_WEIGHT = 0.2  # of its bins,
PAIR_WEIGHT = 0.03  # and of its table with another column
KEPT_PAIRS = 6  # such tables for one column

# Repairing rows
LIMIT_ROUNDS = 64  # of swaps that bring values within their limits
REDRAWS = 3  # tries for the flawed cells of a row, and as many for the whole row
REDRAWN_ROWS = 2000  # in each of those, since fewer take hardly less time

# Conditions: candidates for a row
FEW_CANDIDATES = 8  # where only ranges are weighed
CANDIDATE_CELLS = 3e7  # elsewhere, in all the rows together,
FEWEST_CANDIDATES = 24  # but no fewer for a row than this,
MOST_CANDIDATES = 200  # and no more than this
PILOT_CANDIDATES = 16  # tried first
ENOUGH_CANDIDATES = 6  # a row for which those are worth fewer is tried again,
AIMED_CANDIDATES = 20  # with as many as would be worth this number
THIN_WEIGHT = 0.1  # a candidate with less than this part of an even share is kept by chance

# Conditions: cells that go with a null
EXAMPLE_ROWS = 4000  # synthetic rows that show them
RULED_OUT_SHARE = 0.1  # such a cell's rows have under this share of the values that chance would give,
RULED_OUT_ROWS = 8  # where chance would give at least so many

# Conditions: a second chain, led by the given columns and learnt from a pool of synthetic rows
OWN_CHAIN_ROWS = 1000  # rows that earn a pattern of given cells such a chain
MAX_OWN_CHAINS = 4  # in one request
POOL_CELLS = 1_500_000  # the most that it learns from,
KEPT_FOR_A_ROW = 6  # and the most rows for each of the table's
DRAWN_POOL_CELLS = 3_000_000  # the most that are sifted for those,
DRAWN_FOR_A_ROW = 20  # and again the most rows for each of the table's
FEWEST_POOL_ROWS = 8_000
MOST_POOL_ROWS = 40_000
TILTED_SHARE = 0.7  # of a pool that is chosen by weight: rows can repeat, and fewer do when fewer are chosen

# The loss on moments: what is measured
MOMENT_ROWS = 131_072  # more would move a correlation by less than 0.003
MOMENT_VALUES = 2**23  # bounds the memory of a wide table's features
LEVEL_BUDGET = 2048  # the levels of all categories together; a pair's cells are the product of its levels
FEWEST_LEVELS = 16  # that the budget leaves to one column
MOST_BINS = 24  # of a number in a pair
MOST_LEVELS_IN_TRIPLE = 6  # of any column in a triple
ALL_PAIRS_UP_TO = 40  # columns, up to which no pair is screened out
ALL_TRIPLES_UP_TO = 6  # and no triple
PAIRS_PER_COLUMN = 16  # the strongest, which a wider table keeps
TRIPLES_PER_COLUMN = 3  # likewise
MOST_TRIPLES_SCREENED = 20_000  # drawn at random where there are more
PLAIN_CELLS = 4  # a block of no more says little of anyone, so it is not shrunk up to the default privacy
LEAST_NOISE = 0.1  # the share of chance variance that even the closest relation is taken to have

# The loss on moments: swapping
PROPOSALS_PER_VALUE = 30  # in a run that sets no number of its own
WARM_SHARE = 0.9  # of a batch; the rest is left at temperature 0, to settle
WORST_FIRST_FROM = 0.8  # of a batch; earlier, most rows are wrong, and chasing the worst does harm
SLICES_PER_RUN = 48  # between slices the settings adapt
MOST_IN_SLICE = 2**17  # proposals, so that Ctrl-C is soon heard
WEIGHT_STEP = 0.25  # the power of its error by which a term's weight grows
WEIGHT_RANGE = 3  # so that a term which cannot be met does not take all the weight

# The loss on moments: choosing the runs
PLANNING_ROWS = 8192  # the real rows that judge a plan
TRIAL_VALUES = 30_000  # the cells of a plan's trial
FEWEST_TRIAL_ROWS = 500  # with fewer there is no trial
MOST_TRIAL_ROWS = 4000
N_NODES = 1000  # at which distribution functions are compared
CORE_SHARES = (0.5, 0.8)  # of the table's strongest tie, for a column to join the first run
PLAIN_WEIGHT = 10  # of plain correlations against the binned terms, in the last run
LEAST_PLAIN_PROPOSALS = 60_000  # for each column in that run, since a small table has few good swaps
PLAN_MARGIN = 0.8  # a later plan must win by more than the noise of a trial
