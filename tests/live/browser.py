"""What the tests ask of a browser."""

import abc
import json
from pathlib import Path
from typing import Any

TIME_LIMIT_SECONDS = 60


class Browser(abc.ABC):
    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def open(self, page: Path) -> None: ...

    @abc.abstractmethod
    def evaluate(self, expression: str) -> Any: ...

    @abc.abstractmethod
    def resize(self, width: int, height: int) -> None: ...

    @abc.abstractmethod
    def click_at(self, x: float, y: float) -> None: ...

    @abc.abstractmethod
    def press(self, key: str) -> None: ...

    @abc.abstractmethod
    def insert(self, text: str) -> None: ...

    def each(self, selector: str, expression: str = "e.textContent") -> list[Any]:
        """The expression, for every element `e` that the selector finds."""
        return list(self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})"))

    def boxes(self, selector: str) -> list[dict[str, float]]:
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def click(self, selector: str) -> None:
        """With the mouse, in the middle of the first such element."""
        self.evaluate(f"document.querySelector({json.dumps(selector)})"
                      ".scrollIntoView({block: 'center'})")
        box = self.boxes(selector)[0]
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def type(self, selector: str, text: str) -> None:
        self.click(selector)
        self.insert(text)
