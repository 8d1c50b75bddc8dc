"""The shapes and limits of the line and bar charts in a `data_visualization` block."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sandbox.kit.elements import Shape

Label = Annotated[str, Field(min_length=1, max_length=20)]
Caption = Annotated[str, Field(min_length=1, max_length=50)]


class Point(Shape):
    label: Label
    value: float = Field(allow_inf_nan=False)


class Series(Shape):
    name: Label
    data: list[Point] = Field(min_length=1, max_length=20)


class Axes(Shape):
    categories: list[Label] = Field(min_length=1, max_length=20)
    x_label: Caption | None = None
    y_label: Caption | None = None


class Chart(Shape):
    type: Literal["line", "bar"]
    series: list[Series] = Field(min_length=1, max_length=12)
    axis_config: Axes

    @model_validator(mode="after")
    def has_one_point_of_each_series_in_each_category(self) -> Self:
        categories = self.axis_config.categories
        if len(set(categories)) < len(categories):
            raise ValueError("categories must be unique")
        if len({series.name for series in self.series}) < len(self.series):
            raise ValueError("series names must be unique")
        for series in self.series:
            if sorted(point.label for point in series.data) != sorted(categories):
                raise ValueError(f'series "{series.name}" must have exactly one point for each category')
        return self
