"""Writes the files beside it. It needs NumPy, pandas, pyarrow and openpyxl."""

from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

here = Path(__file__).parent
names = ["=1+1", "@Bo", ' Cy, "C" ', "-2", "Ed\nEdd", None]
sizes = np.array([[1.5, 2], [1.25, 2.5], [1, 2.25], [40.5, 1060], [41, 1061.5], [40, 1060.25]])

np.save(here / "sizes.npy", np.asfortranarray(sizes.astype(">f4")))

frame = pd.DataFrame({"=name": names, "w": sizes[:, 0], "h": sizes[:, 1].astype("f4")})
frame["zip"] = pd.Categorical(["007", "8"] * 3)
frame["seen"] = pd.Timestamp("2024-05-31 12:00", tz="Europe/Paris")
frame.to_parquet(here / "sizes.parquet", compression="zstd")

book = openpyxl.Workbook()
book.active.title = "Sizes"
for row in [["Sizes in May"], [], ["=name", "w", "h", "seen"]]:
    book.active.append(row)
for name, size in zip(names, sizes.tolist(), strict=True):
    book.active.append([name, *size, date(2024, 5, 31)])
for cell in ("A3", "A4"):
    book.active[cell].data_type = "s"
other = book.create_sheet("Other")
for row in ["x", 1.5, 2.5, 9.5]:
    other.append([row])
book.save(here / "sizes.xlsx")

book = openpyxl.Workbook()
for row in [["x", "y"], [1.125, "1,5"], [2.375, 2], [9.625, 3]]:
    book.active.append(row)
book.save(here / "marks.xlsx")
