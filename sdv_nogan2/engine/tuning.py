"""The numbers that were chosen by judgement or by trial, stage by stage. None is part of a saved model."""

DEFAULT_REGULARISATION = 0.3  # the part of a split's difference that the checking half must repeat
GLANCE_ROWS = 2000  # enough rows for a rough estimate
PRIVACY_RANGE = 9  # how many times stronger regularisation is at privacy 1 than at 0
USUAL_UNITS = 2000  # with fewer, regularisation grows, as more of each unit shows in whatever is learnt:
SIZE_POWERS, SIZE_FACTORS = (0.8, 0.35), (0.45, 1.8)  # by these powers below and above, within these limits
USUAL_COLUMNS, WIDTH_FACTOR = 40, 2.0  # with more, it grows in proportion, up to this factor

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

# Smoothing a marginal
KNOTS = 0.6  # first knots, for each cube root of the units
UNITS_FOR_A_KNOT = 250  # a large table starts with more, since each says less of any one unit
KNOT_ERRORS = 2.5  # standard errors by which units must stray from the curve to earn another knot
RANGES, MAX_RANGES = 3, 1024  # straight pieces of the curve: for each square root of the units, and in all

# Binning
MAX_OWN_BINS = 112  # a column of no more segments gives each its own bin,
MAX_RANGE_SHARE = 0.2  # unless this share of them are ranges
MAX_SHARED_BINS = 80  # for any other column of numbers
CODES_FOR_A_BIN = 1.25  # trees split such a column a little finer than it is predicted
CONTEXTS = 12  # aimed at, which leaves room for what stands apart
APART_SHARE, APART_SHARE_AT_END = 0.3, 0.03  # of rows, for a point mass to stand apart from the regression
APART_RATIO = 2.5  # and how many times the rows of either neighbour it needs

# Families of categories
MAX_DESCRIBERS = 50  # the columns by which categories are compared
SIGNAL_TO_NOISE = 2.0  # for a principal component of their profiles to count
MIN_RULE_ROWS = 50  # that a near rule must get right where guessing the commonest value would not
MIN_RULE_SHARE = 0.1  # of rows, in categories common enough to show the rule
MAX_EXCEPTIONS = 0.05  # a near rule's misses, over those of guessing

# Screening
SCREEN_ROWS, SCREEN_WORK = 20_000, 1e9  # most rows, and most rows times columns squared
MAX_PARENTS, MAX_BALANCED = 24, 12  # earlier columns that a model sees, and whose counts its swaps balance
MAX_RESIDUALS = 4  # of earlier columns, among the features of one
PARTIAL_ERRORS = 2.8  # standard errors at which a column that adds something new goes ahead of stronger ones
MOST_SCORES = 600  # ranks and marks of all columns together, in that test
MAX_CROSS_COLUMNS = 300  # searched for pairs that matter only together
MAX_CROSSES = 2  # such pairs for one column
CROSS_ERRORS = 5.5  # standard errors that a pair's effect needs
CROSS_RATIO = 1.5  # and how many times the effect of either column alone
FITTED_CODES = 64  # most quantile bins of a prediction or residual that trees split on

# Regression
REGRESSION_ROWS = 3000, 20_000  # fewest and most; more would hardly move a coefficient
REGRESSION_SHARE = 0.25  # of the rows, between those
RARE_ROWS = 20  # a category that would have fewer among those brings all of its rows
TRIAL_ROWS = 1000  # on which the spaces are compared
TELLING_RESIDUAL = 0.85  # of a column's spread: a residual below it is a feature of its own
MIN_TREND_ROWS, MIN_TREND_BINS = 30, 10  # with fewer, raking alone models a number
MAX_TERMS, ROWS_FOR_A_TERM = 40, 10  # two limits on the terms
MAX_INDICATORS = 24  # candidate terms from one column's categories
PRODUCT_FACTORS = 6  # the leading terms whose products are candidates too
TERM_PENALTY, TERM_PENALTY_SLOPE = 1.2, 4  # times that of BIC: at no regularisation, and for each unit of it
MIN_TERM_GAIN = 2e-4  # of the variance left, however many the rows
CAUCHY_WIDTH = 3  # mean residuals at which a row's weight is halved
TRIAL_PASSES, PASSES = 2, 6  # of reweighted least squares: to compare spaces, and to fit
SPREAD_CAUTION = 2  # times the regularisation, for terms of the spread
SPREAD_FLOOR = 0.1  # of the mean residual, added before taking logarithms
EXACT_SCALE = 0.008  # residuals this small, against the column's own spread, make a relation exact
OUTLIER_SIZE, MAX_OUTLIERS = 30, 0.02  # in median residuals, and their share of an exact relation's rows

# Boosting a centre and a scale
MAX_LOCATION_TREES = 80  # tried for one column
LOCATION_STEP = 0.3  # the learning rate
LOCATION_PRIOR_ROWS = 20  # a leaf of so many rows takes half its step
MAX_PULL, MAX_SIZE = 2.0, 5.0  # scales up to which a residual counts: towards the centre, and the scale
MIN_STRETCH = 0.05  # the least that a leaf's residuals may ask to multiply its scale by
JITTER = 0.3  # of the room around a repeated value, so that the scale cannot shrink to nothing
SHAPE_BANDWIDTH = 110  # cells over which residuals are smoothed, times the cube root of the rows
LEAST_RANDOM_EFFECT = 0.1  # the share of the variance left that many categories must explain for a shift each

# Trees. Tolls and gains are in units of the gradients' variance.
MIN_CHOOSERS, MIN_CHECKERS = 4, 2  # rows of each half on either side of a split
ORDERED_TOLL, CATEGORY_TOLL = 1.5, 1.2  # for choosing among codes: by their logarithm, and by their number
CATEGORY_PRIOR_ROWS = 8  # shrinks the means by which categories are lined up
SKIPPED_FEATURES = 0.1  # the share that each tree leaves out, where there are over three
GROWING_ROWS = 24_000  # about the most on which one tree is grown; all rows then give its leaves their values
COARSE_CODES = 32  # the most cells of an ordered feature, while features compete for a split
SPLIT_PRICE = 0.5  # taken from each split's confirmed gain
GAIN_TO_KEEP, GAIN_TO_GO_ON = 3, 6  # a tree that gains less is dropped, and counts as a failure
MIN_TREE_GAIN = 1.5e-3  # a plain gain for each unit: less is a failure too
PATIENCE = 3  # failures, less successes, that end a forest
ROWS_FOR_A_LEAF = 40  # sizes the first tree before pruning
MIN_LEAVES = 12  # for later trees, which get more where the last ones kept many

# Raking
MAX_RAKING_TREES = 100  # tried for one column
TREE_STEP, REVISIT_STEP, TABLE_STEP = 0.38, 0.5, 0.75  # learning rates: a tree, its second turn, a table
TREE_PSEUDO_COUNTS = (1, 4, 16, 64)  # strengths of the prior to choose among
TABLE_PSEUDO_COUNTS = (*TREE_PSEUDO_COUNTS, 256)  # a table's cells are smaller than leaves
BANDWIDTHS = (0.015, 0.04, 0.1)  # of smoothing across ordered bins to choose among, as shares of the bins
SLOW_WAVES, WAVE_DECAY = 7, 0.1  # contrasts that every tree sees; faster ones take turns, and fade by a power
RARE_SHARE = 0.005  # added to a bin's share before scaling by it, so that a few rows do not steer a tree
TABLE_STRETCHES = 20  # into which a table cuts an ordered feature
TABLE_EVIDENCE = 2.0  # held-out nats that a table must gain, at the default regularisation
MEMORY_COST = 0.1  # the charge on what a setting gains on its own rows and not on the others
MARGIN_PASSES, MARGIN_TOLERANCE = 3, 0.004  # of raking to a column's own shares, and the error that ends it

# Effects
FALSE_EFFECTS = 0.3  # the share of the effects given their full size that may be chance
EFFECT_LEVEL = 0.1  # and the largest p-value of any
EFFECT_CATEGORIES, EFFECT_SHARE = 5, 0.025
"""The most categories of one column with an effect, and their least share."""

EFFECT_LEAST_VARIANCE = 0.02  # of a contrast: where less is left, an effect would be tested against no noise
EFFECT_MAX_STEP = 6.0  # the largest change of log-odds in one step

# Meeting the marginal, and swapping
REDRAWS_FOR_A_ROW, LEAST_REDRAWS = 300, 20_000  # the budget: for each surplus row, and besides
SHARP = 1.0  # bins wider than so many scales: a row moved to another would stand out, so values shift by rank
REDRAWS_AT_A_PRICE = 4  # from each pool, before prices move
PRICE_STEP = 0.01  # the share by which they move
SWAP_EFFORT = 15  # proposals, for each square root of rows times cells
MAX_SWEEPS = 6  # proposals for each row
SWAP_REACH = 512  # rows ahead among which a partner is drawn, few enough to stay in cache
SWAPPED_SIZE = 10  # times the rows of the table: a larger sample of several blocks is not swapped
SWAP_REPORTS = 4  # points in the history of the loss

# Conditions
FEW_CANDIDATES = 8  # for each row, where only ranges are weighed
CANDIDATE_CELLS, FEWEST_CANDIDATES, MOST_CANDIDATES = 3e7, 24, 200  # elsewhere: in all, and for each row
REDRAWS, REDRAWN_ROWS = 3, 2000  # for a computed value that is out of bounds: rounds, and candidates in each
PILOT_CANDIDATES = 16  # tried first. A row for which they are worth
ENOUGH_CANDIDATES, AIMED_CANDIDATES = (
    6,
    20,
)  # fewer than the one number gets as many as would be worth the other
THIN_WEIGHT = 0.1  # a candidate with less than this part of an even share is kept by chance
EXAMPLE_ROWS = 4000  # synthetic rows that show which cells go with a null
RULED_OUT_SHARE, RULED_OUT_ROWS = (
    0.1,
    8,
)  # of the values that such a cell would have by chance, and the fewest of those
OWN_CHAIN_ROWS, MAX_OWN_CHAINS = 1000, 4  # rows that earn a pattern of given cells a chain, and the most such
POOL_CELLS, DRAWN_POOL_CELLS = 1_500_000, 3_000_000
"""Synthetic cells that such a chain learns from, and sifts."""

FEWEST_POOL_ROWS, MOST_POOL_ROWS = 8_000, 40_000
KEPT_FOR_A_ROW, DRAWN_FOR_A_ROW = 6, 20  # further limits on both, for each row of the table
TILTED_SHARE = 0.7  # of a pool that is chosen by weight: rows can repeat, and fewer do when fewer are chosen
MENDING_ROUNDS = 64  # of swaps that bring values within their limits

# The loss on moments: what is measured
MOMENT_ROWS = 131_072  # more would move a correlation by less than 0.003
MOMENT_VALUES = 2**23  # bounds the memory of a wide table's features
LEVEL_BUDGET = 2048  # the levels of all categories together; a pair's cells are the product of its levels
FEWEST_LEVELS = 16  # that the budget leaves to one column
MOST_BINS, MOST_LEVELS_IN_TRIPLE = 24, 6  # of a number in a pair, and of any column in a triple
ALL_PAIRS_UP_TO, ALL_TRIPLES_UP_TO = 40, 6  # columns up to which none is screened out
PAIRS_PER_COLUMN, TRIPLES_PER_COLUMN = 16, 3  # the strongest, which a wider table keeps
MOST_TRIPLES_SCREENED = 20_000  # drawn at random where there are more
PLAIN_CELLS = 4  # a block of no more says little of anyone, so it is not shrunk up to the default privacy
LEAST_NOISE = 0.1  # the share of chance variance that even the closest relation is taken to have

# The loss on moments: swapping
PROPOSALS_PER_VALUE = 30  # in a run that sets no number of its own
WARM_SHARE = 0.9  # of a batch; the rest is left at temperature 0, to settle
MENDING_FROM = 0.8  # of a batch; earlier, most rows are wrong, and chasing the worst does harm
SLICES_PER_RUN, MOST_IN_SLICE = 48, 2**17  # between slices the settings adapt, and Ctrl-C is heard
WEIGHT_STEP = 0.25  # the power of its error by which a term's weight grows
WEIGHT_RANGE = 3  # so that a term which cannot be met does not take all the weight

# The loss on moments: choosing the runs
PLANNING_ROWS = 8192  # the real rows that judge a plan
TRIAL_VALUES, FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS = 30_000, 500, 4000  # the size of a plan's trial
N_NODES = 1000  # at which distribution functions are compared
CORE_SHARES = (0.5, 0.8)  # of the table's strongest tie, for a column to join the first run
PLAIN_WEIGHT = 10  # of plain correlations against the binned terms, in the last run
LEAST_PLAIN_PROPOSALS = 60_000  # for each column in that run, since a small table has few good swaps
PLAN_MARGIN = 0.8  # a later plan must win by more than the noise of a trial
