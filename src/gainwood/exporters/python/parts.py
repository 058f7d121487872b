"""The fixed pieces of source that an exported Python module is put together from."""

from gainwood.data.spellings import FOLDED_SOURCE

NUMBER = '''
def _number(value):
    """A cell as a float; NaN if it is missing, so that it fails every comparison."""
    if value is None or str(value).strip() in MISSING_TEXTS:
        return nan
    number = float(value if isinstance(value, (int, float)) else str(value))  # a float32 is its decimal
    return nan if number in MISSING_NUMBERS else number
'''

DATE = '''
def _seconds(value, missing_codes=()):
    """A date, a datetime or ISO text as seconds since 1970; NaN if it is missing."""
    if value is None or value != value or str(value).strip() in MISSING_TEXTS:
        return nan
    text = str(value).strip().replace("Z", "+00:00")
    moment = datetime.fromisoformat(text + "-01" if len(text) == len("2024-12") else text)
    seconds = (moment - datetime(1970, 1, 1, tzinfo=timezone.utc if moment.tzinfo else None)).total_seconds()
    return nan if seconds in missing_codes else seconds
'''

TIME = '''
def _time(value):
    """A time, or a text such as 19:30, as seconds; NaN if it is missing."""
    if not (match := re.fullmatch(CLOCK, str(value).strip())):
        return _number(value)
    hours = int(match[1]) % 12 + 12 * (match[4].lower() == "pm") if match[4] else int(match[1])
    return 3600 * hours + 60 * int(match[2]) + float(match[3] or 0)
'''

LEVEL = f'''
def _level(value, name):
    """A cell as one of a column's levels; None if it is missing or the model never saw it."""
    text = normalize("NFC", str(value).strip())
    for spelling in (value, text) if isinstance(value, str) else (value,):
        if spelling in LEVELS[name]:
            return spelling
    if value is None or value != value or text in MISSING_TEXTS:
        return None
    key = {FOLDED_SOURCE}
    if re.fullmatch(NUMBER, text):
        key = int(text) if text.lstrip("+-").isdigit() else float(text)
    elif re.fullmatch(ISO_DATE, text):
        with suppress(ValueError):
            key = ("date", _seconds(text))
    elif key in ("false", "true") and key not in MEANINGS[name]:
        key = int(key == "true")
    level = None if key in MISSING_NUMBERS else MEANINGS[name].get(key)
    is_other_code = isinstance(value, str) and isinstance(level, str) and re.fullmatch(NUMBER, text)
    return None if is_other_code and re.fullmatch(NUMBER, level.strip()) else level  # 007 is not 7
'''

WHOLE_CLASS = '''
def predict(row):
    """The row's class."""
    return _answer(_cells(row))[0]


def predict_proba(row):
    """The probability of each class, in the order of CLASSES."""
    return _answer(_cells(row))[1]
'''

WHOLE_NUMBER = '''
def predict(row):
    """The row's number."""
    return _answer(_cells(row))
'''

WALK = '''
def _ends(x, starts):
    """Where a row ends, with its share there."""
    reached = [(state, 1.0) for state in starts]
    for state, share in reached:
        if state in ENDS:
            yield ENDS[state], share
        name, steps = STEPS.get(state, (None, ()))
        value = x.get(name)
        if name in LEVELS:
            value = LEVELS[name].get(value, nan)
        for low, high, target, part, least, *ramp in steps:
            if (value != value) if low is None else (low <= value <= high):
                if ramp:
                    slope, origin, width = ramp
                    part += slope * (value - origin) / width
                if share * part >= least:
                    reached.append((target, share * part))
'''

TREE = '''
def _tree(x, member):
    """A tree's rates blended over the row's ends, and the same after any smoothing."""
    starts, _, root_rates = member
    blend = None
    for payload, share in _ends(x, starts):
        payload = payload(x) if callable(payload) else payload
        blend = [total + share * each for total, each in zip(blend or [0.0] * len(payload), payload)]
    if root_rates is None:
        return blend, blend
    *rates, support = blend
    return rates, [(support * rate + root) / (support + 1) for rate, root in zip(rates, root_rates)]
'''

CHEAPEST = '''
def _cheapest(rates, only_positive=False):
    """The class of least expected cost (without costs, the likeliest); the first on a tie."""
    losses = [-rate for rate in rates]
    if COSTS:
        losses = [sum(rate * cost for rate, cost in zip(rates, costs)) for costs in zip(*COSTS)]
    if only_positive:
        losses = [loss if rate > 0 else inf for loss, rate in zip(losses, rates)]
    least = min(losses)
    return next(k for k, loss in enumerate(losses) if loss <= least + TIE * abs(least))
'''

FIRST_BEST = '''
def _first_best(scores, favourite):
    """The class of highest score. Ties go to the favourite, and then to the first."""
    bar = max(scores) * (1 - VOTE_TIE)
    return next(k for k in (favourite, *range(len(scores))) if scores[k] >= bar)
'''

RULES = '''
def _rules(x, member):
    """The class with most votes, and each class's score by its mean vote and its narrowest rule's."""
    starts, default, _ = member
    matches = sorted(rule for rule, _ in _ends(x, starts))
    totals, narrowest = [0] * len(CLASSES), {}
    for _, label, vote in matches:
        totals[label] += vote
        narrowest.setdefault(label, vote / 1000)
    winner = _first_best(totals, default)
    means = [total / (1000 * max(len(matches), 1)) for total in totals]
    return winner, [(max if k == winner else min)(mean, narrowest.get(k, 0)) for k, mean in enumerate(means)]
'''

RULE_ANSWER = """
def _answer(x):
    label, scores = _rules(x, MEMBERS[0])
    scores = scores if any(scores) else MEMBERS[0][2]
    return CLASSES[label], [score / sum(scores) for score in scores]
"""

RULE_VOTE = """
def _vote(x, member):
    label, scores = _rules(x, member)
    return label, scores[label] or 0.5
"""

TREE_VOTE = """
def _vote(x, member):
    rates, probabilities = _tree(x, member)
    label = _cheapest(rates, only_positive=True) if COSTS else _first_best(rates, member[1])
    return label, probabilities[label]
"""

BOOSTED_ANSWER = """
def _answer(x):
    totals = [0.0] * len(CLASSES)
    for member in MEMBERS:
        label, vote = _vote(x, member)
        totals[label] += vote
    shares = [total / sum(totals) for total in totals]
    return CLASSES[{choice}], shares
"""
CHOICE_BY_VOTES = "_first_best(shares, MEMBERS[0][1])"
CHOICE_BY_COST = "_cheapest(shares)"

MEAN_CLASS = """
def _answer(x):
    answers = [_tree(x, member)[1] for member in MEMBERS]
    means = [sum(column) / len(MEMBERS) for column in zip(*answers)]
    return CLASSES[_cheapest(means)], means
"""

OVERRULED_CLASS = """
def _answer(x):
    blend, rates = _tree(x, MEMBERS[0])
    rates = rates[: len(CLASSES)]
    overruled = [k for k, share in zip(OVERRULING, blend[len(CLASSES) :]) if share > 0.5 + TIE]
    return CLASSES[overruled[0] if overruled else _cheapest(rates)], rates
"""

MEAN_NUMBER = """
def _answer(x):
    return sum(_tree(x, member)[1][0] for member in MEMBERS) / len(MEMBERS)
"""

NO_PROBABILITIES = """
def predict_proba(row):
    raise ValueError("this model predicts a number, so it has no class probabilities")
"""
