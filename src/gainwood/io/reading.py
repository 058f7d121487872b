"""What a user can say about a file, to settle what it leaves open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import MAXYEAR

from gainwood.data.matching import MISSING_TEXTS
from gainwood.data.schema import Level, Schema
from gainwood.errors import GainwoodError, option

# As R, pandas, Excel and databases write a missing value. "None" is too often a real level.
FILE_MISSING_TEXTS = (*MISSING_TEXTS, "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>", "\\N")
CHOICES = {
    "ragged": ("pad", "skip"),
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
    "case": ("keep", "ignore"),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of `read_table`. None leaves a choice to the file, which is refused if it is ambiguous."""

    sheet: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    header_line: int | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    ragged: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    first_year: int | None = None
    na: Iterable[str] = ()
    not_na: Mapping[str, Iterable[str]] = field(default_factory=dict)
    case: str | None = None
    schema: Schema | None = None  # of the model that the file is read for
    sought: tuple[str, ...] = ()  # columns that the header should name, for advice if it does not

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise GainwoodError(
                    f"{option(name)} must be {' or '.join(map(repr, choices))}, not {value!r}"
                )
        if self.separator is not None and (
            len(self.separator) != 1 or not self.separator.isascii() or self.separator in '"\r\n'
        ):
            raise GainwoodError(f"the separator must be one ASCII character, not {self.separator!r}")
        for name in ("header_line", "skip_rows", "skip_footer", "first_year"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value >= 0):
                raise GainwoodError(f"{option(name)} must be a whole number, at least 0, not {value!r}")
        if self.first_year and self.first_year > MAXYEAR - 99:
            raise GainwoodError(f"{option('first_year')} must be at most {MAXYEAR - 99}")
        if not isinstance(self.not_na, Mapping):
            raise GainwoodError(f"{option('not_na')} must map columns to texts, as in {{'country': ['NA']}}")
        # Either may be an iterator, and is read many times.
        object.__setattr__(self, "na", _texts(self.na))
        object.__setattr__(self, "not_na", {name: _texts(texts) for name, texts in self.not_na.items()})
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise GainwoodError(f"there is no encoding {self.encoding!r}; try cp1252 or utf-16") from None

    def remembered_by(self, schema: Schema) -> Schema:
        """The schema with the options that say what its cells mean, for a model to read other rows by."""
        if not (self.na or self.decimal or self.date_order or self.first_year):
            return schema
        notations = {"number": self.decimal or "", "date": self.date_order or ""}
        columns = (
            replace(
                column,
                na=tuple(text for text in self.na if text not in self.not_na.get(column.name, ())),
                notation=notations.get(column.kind, ""),
                first_year=self.first_year if column.kind == "date" else None,
            )
            for column in schema.columns
        )
        return replace(schema, columns=tuple(columns))

    def following(self, schema: Schema | None) -> "Reading":
        """These options for a model's file, with the `na` texts and the century of its training file."""
        remembered = (text for column in (schema.columns if schema else ()) for text in column.na)
        years = (column.first_year for column in (schema.columns if schema else ()))
        first_year = self.first_year or next(filter(None, years), None)
        na = dict.fromkeys([*self.na, *remembered])
        sought = tuple(schema.inputs.names) if schema and schema.named else self.sought
        return replace(self, schema=schema, na=na, first_year=first_year, sought=sought)

    def missing_texts(self, column: str) -> list[str]:
        levels = self.not_na.get(column, ())
        return [text for text in (*FILE_MISSING_TEXTS, *self.na) if text not in levels or not text]

    def levels(self, column: str) -> list[Level]:
        """The texts that are known to be data in a column, by the user's word or the model's."""
        known = [each.levels for each in (self.schema.columns if self.schema else ()) if each.name == column]
        return [*self.not_na.get(column, ()), *(level for levels in known for level in levels)]


def _texts(given: Iterable[str]) -> tuple[str, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(str(text).strip() for text in (given if is_several else [given]) if text is not None)
