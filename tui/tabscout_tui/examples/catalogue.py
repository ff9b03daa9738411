"""The bundled examples. `docs/examples.py` writes their files."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ExampleTable:
    name: str
    description: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(self.name)


EXAMPLES = (
    ExampleTable("loans.csv", "made-up loans with missing values, an identifier and a leak"),
    ExampleTable("iris.csv", "150 flowers of three species (Fisher)"),
    ExampleTable("wine.csv", "178 wines of three cultivars (Forina and others)"),
    ExampleTable("breast-cancer.csv.gz", "569 tumours (Wolberg, Street and Mangasarian)"),
    ExampleTable("digits.csv.gz", "1,797 written digits (Alpaydin and Kaynak)"),
)
FIRST = EXAMPLES[0]
