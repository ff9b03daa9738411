"""What a column's name suggests. A name alone leaves nothing out: the values must agree."""

import re
from functools import lru_cache


def _vocabulary(*lines: str) -> frozenset[str]:
    return frozenset(word for line in lines for word in line.split())


KEYS = _vocabulary("id uid uuid guid identifier key pk pid mrn ssn rowid rownames")
NUMBERS = _vocabulary("no nr num nbr number code ref index idx serial ticket row")
ENTITIES = _vocabulary(
    "patient subject subj participant person respondent speaker student employee customer cust client user",
    "member account acct household device session animal",
)
CATEGORIES = _vocabulary(
    "zip zipcode postal postcode area city town region district county state country type category model",
    "brand product department dept occupation diagnosis procedure industry sector language currency",
    "store shop outlet branch office site location warehouse depot plant factory station airport route",
    "supplier vendor merchant seller retailer dealer manufacturer carrier airline agency restaurant hotel",
    "sku article item channel campaign plan tariff zone province municipality neighborhood neighbourhood",
    "theme genre topic tag collection platform publisher material color colour style format",
)
MEASURES = _vocabulary(
    "age amount area balance budget cost count distance duration income population price revenue salary",
    "sales score size time timestamp total value volume wage weight year",
    "mortgage loan debt deposit payment paid billed premium profit turnover assets fee rent tax spend limit",
    "quantity qty length height depth mileage dose gdp",
)
_CODED = CATEGORIES - MEASURES | {"code"}
LABELS = _vocabulary(
    "class classes label labels category type kind group cluster segment genre digit species"
)
# With the measures, these name what a numeric target counts or grades.
AMOUNTS = _vocabulary(
    "rating grade stars points mark rank rate percent pct share quality level delay days hours minutes",
    "months years visits trips children claims orders units sold n num cnt",
)
TIMES = _vocabulary("year yr quarter month week day date hour minute period season epoch time timestamp")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """A name's words: `PatientID`, `patient_id` and `patientid` all give patient and id."""
    found = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if found and found[-1].endswith("id") and found[-1][:-2] in ENTITIES:
        found[-1:] = found[-1][:-2], "id"
    return tuple(found)


def mentions(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def ends_in(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name)[-1:])


def names_a_key(name: str) -> bool:
    return ends_in(name, KEYS) or words(name)[:1] in (("id",), ("uuid",))


def names_a_measure(name: str) -> bool:
    """Such as `loan` or `loan_amount`, but not `loan_no`."""
    return mentions(name, MEASURES) and not ends_in(name, NUMBERS - {"index"})


def names_a_label(name: str) -> bool:
    """Such as `class`, `cover_type` or `store_id`, but not `class_size`."""
    return ends_in(name, LABELS | {"code"}) or names_a_code(name) or names_a_key(name)


def names_a_quantity(name: str) -> bool:
    return names_a_measure(name) or mentions(name, AMOUNTS) or words(name)[:2] == ("number", "of")


def names_a_category(name: str) -> bool:
    """Such as `store_id` or `customer_type`, but not `store_customer_id`."""
    return mentions(name, CATEGORIES) and ENTITIES.isdisjoint(_stem(name)[-1:])


def names_a_code(name: str) -> bool:
    """Such as `zip`, `city_id`, `store` or `tariff_code`, but not `store_size` or `n_items`."""
    is_numbered = ends_in(name, NUMBERS) and mentions(name, CATEGORIES)
    if not (names_a_key(name) or is_numbered or ends_in(name, _CODED)):
        return False
    is_a_count = words(name)[0] in ("n", "num", "number", "no")
    return not (is_a_count or mentions(name, MEASURES - CATEGORIES) or names_an_entity(name))


def names_an_entity(name: str) -> bool:
    """Such as `subject`, `patient_no`, `id_user` or a bare `id`, but not `patient_age` or `num_user`."""
    if not (stem := _stem(name)):
        return names_a_key(name)
    return len(stem) == 1 and stem[0] in ENTITIES and words(name)[0] not in NUMBERS


def _stem(name: str) -> list[str]:
    return [word for word in words(name) if word not in KEYS | NUMBERS | {"name"}]
