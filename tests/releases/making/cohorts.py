"""The three invented cohorts of a frozen installation, as the files that an admin would upload."""

from adcdss.cohorts.reading.mapping import parse_mapping
from adcdss.cohorts.reading.reader import Source
from adcdss.cohorts.synthetic import synthesise

COLUMNS = [
    "person_id", "years", "age", "sex", "education_years", "apoe4", "diagnosis", "cdr_sb", "cdr_global",
    "mmse", "moca", "faq", "lm_immediate", "lm_delayed", "hippocampus", "icv", "csf_abeta42", "csf_ptau",
]  # fmt: skip
ITEMS = ["mmse_date", "mmse_registration", "mmse_recall", "faq_finances"]

MAPPING = parse_mapping(b"""
dates = "day-first"

[columns]
Who = "person_id"
Elapsed = "years"
age = "age"
Gender = "sex"
education_years = "education_years"
diagnosis = "diagnosis"
cdr_global = "cdr_global"
mmse = "mmse"
moca = "moca"
faq = "faq"
"Hippocampus mL" = "hippocampus"
icv = "icv"
csf_ptau = "csf_ptau"
Shapes = "shapes"

[codes.sex]
1 = "male"
2 = "female"

[factors]
hippocampus = 1000

[measures.shapes]
label = "Invented shapes test"
modality = "cognitive"
worse = "lower"
min = 0
max = 25
seconds = 240
""")


def first_cohort():
    """Marked as synthetic, and able to train every method. One p-tau lies far from the rest."""
    visits = synthesise(130, seed=13).visits[["site", "synthetic", *COLUMNS, *ITEMS]].copy()
    tapped = visits[(visits["years"] == 0) & (visits["diagnosis"] == "dementia") & visits["csf_ptau"].notna()]
    visits.loc[tapped.index[0], "csf_ptau"] = 950
    return _file("first.csv", visits)


def mapped_cohort():
    """Needs MAPPING, and has one bad cell. It has only the global CDR, and a short follow-up.

    The seed gives enough people who develop dementia to train risk and a progression index.
    """
    visits = _unmarked(120, seed=24, prefix="INVENTED-B")
    visits = visits[visits["years"] < 3.4].reset_index(drop=True)
    visits["sex"] = visits["sex"].map({"male": "1", "female": "2"})
    visits["hippocampus"] /= 1000
    visits.loc[3, "mmse"] = 77
    headers = {
        "person_id": "Who",
        "years": "Elapsed",
        "sex": "Gender",
        "hippocampus": "Hippocampus mL",
        "lm_immediate": "Shapes",
    }
    return _file("mapped.csv", visits.rename(columns=headers)[list(MAPPING.columns)])


def unseen_cohort():
    """One visit each. Nothing is trained on it, so comparisons can use it."""
    visits = _unmarked(60, seed=3, prefix="INVENTED-C")
    return _file("unseen.csv", visits[visits["years"] == 0])


def _unmarked(people, seed, prefix):
    """Without the synthetic mark, which would bar it from being pooled with a clinic's visits."""
    visits = synthesise(people, seed).visits[COLUMNS]
    return visits.assign(person_id=visits["person_id"].str.replace("SYN", prefix))


def _file(name, table):
    return [Source(name, table.to_csv(index=False).encode())]
