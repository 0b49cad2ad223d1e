"""The built-in measures. Labels name what an item probes; no instrument's wording is shipped.

Seconds are McCombe's or Cochrane's where they give one, and otherwise our estimates.
"""

from collections.abc import Iterator
from functools import partial

from adcdss.domain.measures.items import ITEMS
from adcdss.domain.measures.measure import RATING, Catalogue, Cutoff, Measure

SEXES = ("female", "male")
DIAGNOSES = {
    "cn": "Cognitively normal",
    "scd": "Subjective cognitive decline",
    "mci": "Mild cognitive impairment",
    "dementia": "Dementia",
}

_rating = partial(Measure, modality=RATING, worse="higher")
_points = partial(Measure, modality="cognitive", worse="lower", min=0, step=1)
_memory = partial(_points, domain="memory")
_errors = partial(Measure, modality="cognitive", worse="higher", min=0)
_volume = partial(Measure, modality="mri", worse="lower", unit="mm³", volume=True)
_uptake = partial(Measure, modality="pet", min=0.2, max=5, unit="SUVR")
_csf = partial(Measure, modality="csf", worse="higher", unit="pg/mL")
_yes_no = partial(Measure, modality="history", min=0, max=1, step=1, unit="(1 is yes)")
_ELECSYS = "ADNI biomarker core; Elecsys assay only"

_ECOG_DOMAINS = {
    "memory": "memory",
    "language": "language",
    "visuospatial": "visuospatial",
    "planning": "planning",
    "organisation": "organisation",
    "attention": "divided attention",
    "total": "total",
}
_HISTORY = {
    "psychiatric": "Psychiatric illness",
    "neurological": "Other neurological illness",
    "cardiovascular": "Cardiovascular disease",
    "hepatic": "Liver disease",
    "musculoskeletal": "Musculoskeletal disease",
    "endocrine": "Endocrine or metabolic disease",
    "gastrointestinal": "Gastrointestinal disease",
    "renal": "Renal or urinary disease",
    "smoking": "Smoking",
    "malignancy": "Malignancy",
    "alcohol": "Alcohol misuse",
    "mother_dementia": "Mother had dementia",
    "father_dementia": "Father had dementia",
}
_BLOOD = {
    "tsh": "Thyroid-stimulating hormone",
    "b12": "Vitamin B12",
    "red_cells": "Red cells",
    "white_cells": "White cells",
    "platelets": "Platelets",
    "haemoglobin": "Haemoglobin",
    "mch": "Mean corpuscular haemoglobin",
    "mchc": "Mean corpuscular haemoglobin concentration",
    "urea": "Urea nitrogen",
    "glucose": "Glucose",
    "cholesterol": "Cholesterol",
    "creatinine": "Creatinine",
}
_FDG_REGIONS = {
    "angular_left": "left angular gyrus",
    "angular_right": "right angular gyrus",
    "temporal_left": "left inferior temporal gyrus",
    "temporal_right": "right inferior temporal gyrus",
    "cingulate": "posterior cingulate",
}


def _ecog_scores(who: str, rater: str) -> Iterator[Measure]:
    for key, label in _ECOG_DOMAINS.items():
        yield Measure(
            f"ecog_{who}_{key}", f"ECog {label} ({rater})", "functional", "higher", min=1, max=4,
            seconds=2340 if key == "total" else None, informant=who == "sp",
        )  # fmt: skip


# fmt: off
_MEASURES = (
    Measure("age", "Age", "demographic", "higher", 18, 120, unit="years",
            aliases=("age at visit", "age years", "age in years", "visit age", "alter")),
    Measure("sex", "Sex", "demographic", choices=SEXES, aliases=("gender", "m/f", "geschlecht", "sexe")),
    Measure("education_years", "Education", "demographic", "lower", 0, 36, unit="years",
            aliases=("education", "years of education", "years education")),
    Measure("apoe4", "APOE ε4 alleles", "genetic", "higher", 0, 2, step=1,
            aliases=("apoe e4", "apoe4 alleles", "apoe genotype")),

    _rating("diagnosis", "Diagnosis", choices=tuple(DIAGNOSES), aliases=("dx", "diagnose")),
    _rating("cdr_sb", "CDR sum of boxes", min=0, max=18, step=0.5, seconds=1800, informant=True, common=True,
            allowed=tuple(n / 2 for n in range(37) if n not in (33, 35)),
            aliases=("cdrsb", "cdr sum", "cdr sob", "sum of boxes")),
    _rating("cdr_global", "Global CDR", min=0, max=3, allowed=(0, 0.5, 1, 2, 3), seconds=1800, informant=True,
            common=True, aliases=("cdr global score",)),

    _points("mmse", "MMSE", max=30, seconds=600, common=True, aliases=("mmse total", "mmse score", "mmst"),
            cutoffs=(Cutoff(23, "below 24", "ADNI entry range for normal ageing and MCI, 24 to 30"),),
            loinc="72106-8"),
    _points("moca", "MoCA", max=30, seconds=600, common=True, aliases=("moca total", "moca score"),
            cutoffs=(Cutoff(25, "below 26", "Nasreddine 2005"),), loinc="72172-0"),
    _errors("adas11", "ADAS-Cog 11", max=70, seconds=1000, aliases=("adas 11",)),
    _errors("adas13", "ADAS-Cog 13", max=85, seconds=1200, common=True, aliases=("adas 13",)),
    Measure("faq", "FAQ", "functional", "higher", 0, 30, 600, step=1, informant=True, common=True,
            aliases=("faq total", "faq score"), cutoffs=(Cutoff(6, "6 or more", "Teng 2010"),)),
    Measure("gds15", "GDS-15", "mood", "higher", 0, 15, 420, step=1, common=True,
            aliases=("gds total", "gds15 total"), loinc="48545-8"),
    Measure("adcs_adl", "ADCS-ADL", "functional", "lower", 0, 78, 1200, step=1, informant=True),
    Measure("npi", "NPI", "mood", "higher", 0, 144, 900, step=1, informant=True),
    Measure("npi_q", "NPI-Q", "mood", "higher", 0, 36, 300, step=1, informant=True),

    _memory("lm_immediate", "Logical memory, immediate", max=25, seconds=300),
    _memory("lm_delayed", "Logical memory, delayed", max=25, seconds=180, needs=("lm_immediate",)),
    _memory("ravlt_immediate", "RAVLT immediate", max=75, seconds=900),
    _memory("ravlt_learning", "RAVLT learning", min=-15, max=15, seconds=0, needs=("ravlt_immediate",)),
    _memory("ravlt_delayed", "RAVLT delayed", max=15, seconds=120, needs=("ravlt_immediate",)),
    _memory("ravlt_recognition", "RAVLT recognition", max=15, seconds=180, needs=("ravlt_immediate",)),
    _memory("ravlt_forgetting", "RAVLT forgetting", worse="higher", min=-15, max=15, seconds=120,
            needs=("ravlt_immediate",)),
    _errors("ravlt_pct_forgetting", "RAVLT percent forgetting", min=-1400, max=100, unit="%", seconds=0,
            domain="memory", needs=("ravlt_forgetting",), aliases=("ravlt perc forgetting",)),
    _memory("fcsrt_immediate", "FCSRT total recall", max=48, seconds=900),
    _memory("fcsrt_delayed", "FCSRT delayed total recall", max=16, seconds=180, needs=("fcsrt_immediate",)),
    _memory("cerad_immediate", "CERAD word list, immediate", max=30, seconds=420),
    _memory("cerad_delayed", "CERAD word list, delayed", max=10, seconds=90, needs=("cerad_immediate",)),
    _errors("tmt_a", "Trail Making A", max=600, unit="s", seconds=180, domain="attention",
            aliases=("trails a",)),
    _errors("tmt_b", "Trail Making B", max=900, unit="s", seconds=600, domain="executive",
            aliases=("trails b",)),
    _points("animal_fluency", "Animal fluency", max=77, seconds=150, domain="language", aliases=("animals",)),
    _points("vegetable_fluency", "Vegetable fluency", max=77, seconds=150, domain="language"),
    _points("boston_naming", "Boston naming (30 items)", max=30, seconds=600, domain="language"),
    _points("mint", "Multilingual naming", max=32, seconds=600, domain="language"),
    _points("clock_drawing", "Clock drawing", max=5, seconds=120, domain="visuospatial"),
    _points("clock_copy", "Clock copy", max=5, seconds=90, domain="visuospatial"),
    _points("digit_span_forward", "Digit span forward", max=12, seconds=120, domain="attention"),
    _points("digit_span_backward", "Digit span backward", max=12, seconds=120, domain="attention"),
    _points("digit_symbol", "Digit symbol", max=93, seconds=180, domain="executive"),
    _errors("anart_errors", "ANART errors", max=50, step=1, seconds=300, domain="language"),
    Measure("mpacc_digit", "mPACC (digit symbol)", "cognitive", "lower", -60, 30),
    Measure("mpacc_trails_b", "mPACC (Trail Making B)", "cognitive", "lower", -60, 30),
    *_ecog_scores("pt", "patient"),
    *_ecog_scores("sp", "informant"),

    _volume("hippocampus", "Hippocampus", min=1000, max=15_000, aliases=("hippocampal volume",)),
    _volume("entorhinal", "Entorhinal cortex", min=500, max=10_000),
    _volume("fusiform", "Fusiform gyrus", min=4000, max=40_000),
    _volume("mid_temporal", "Middle temporal gyrus", min=4000, max=45_000),
    _volume("ventricles", "Ventricles", worse="higher", min=2000, max=350_000),
    _volume("whole_brain", "Whole brain", min=400_000, max=2_000_000),
    _volume("grey_matter", "Grey matter", min=150_000, max=1_200_000),
    _volume("white_matter", "White matter", min=150_000, max=1_200_000),
    _volume("csf_volume", "Intracranial CSF", worse="higher", min=50_000, max=1_200_000),
    _volume("wmh", "White matter hyperintensities", worse="higher", min=0, max=400_000),
    Measure("icv", "Intracranial volume", "mri", min=700_000, max=3_500_000, unit="mm³"),
    Measure("brain_fraction", "Brain fraction of head volume", "mri", "lower", 0.4, 1),
    Measure("bsi_brain", "Boundary shift integral, brain", "mri"),
    Measure("bsi_ventricles", "Boundary shift integral, ventricles", "mri"),
    Measure("mta", "Medial temporal atrophy score", "mri", "higher", 0, 4),
    Measure("gca", "Global cortical atrophy score", "mri", "higher", 0, 3),
    Measure("mri_grading", "Hippocampal grading", "mri", "higher", 0, 1),

    _uptake("fdg", "FDG PET", worse="lower"),
    *(_uptake(f"fdg_{key}", f"FDG PET, {label}", worse="lower") for key, label in _FDG_REGIONS.items()),
    Measure("fdg_sumz2", "FDG hypometabolism, Z of 2 or more", "pet", "higher", 0),
    Measure("fdg_sumz3", "FDG hypometabolism, Z of 3 or more", "pet", "higher", 0),
    _uptake("av45", "Amyloid PET (florbetapir)", worse="higher",
            cutoffs=(Cutoff(1.11, "above 1.11", "ADNI"),)),
    _uptake("fbb", "Amyloid PET (florbetaben)", worse="higher",
            cutoffs=(Cutoff(1.08, "above 1.08", "ADNI"),)),
    _uptake("pib", "Amyloid PET (PiB)", worse="higher"),
    Measure("pib_voxels", "Amyloid PET (PiB), active voxels", "pet", "higher", 0),

    _csf("csf_abeta42", "CSF Aβ42", worse="lower", min=20, max=10_000, aliases=("csf ab42",),
         cutoffs=(Cutoff(980, "below 980", _ELECSYS),)),
    _csf("csf_tau", "CSF total tau", min=5, max=10_000, aliases=("csf t-tau",),
         cutoffs=(Cutoff(266, "above 266", _ELECSYS),)),
    _csf("csf_ptau", "CSF p-tau181", min=1, max=1000, cutoffs=(Cutoff(24, "above 24", _ELECSYS),)),
    _csf("csf_tau_abeta", "CSF total tau / Aβ42", min=0, max=50, unit=""),
    _csf("csf_ptau_abeta", "CSF p-tau181 / Aβ42", min=0, max=10, unit=""),

    *(Measure(f"blood_{key}", label, "blood", min=0) for key, label in _BLOOD.items()),
    *(_yes_no(f"history_{key}", label) for key, label in _HISTORY.items()),
)
# fmt: on

CATALOGUE = Catalogue((*_MEASURES, *ITEMS))
