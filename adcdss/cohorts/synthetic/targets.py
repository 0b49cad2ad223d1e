"""What each score should look like in each group at entry, and in the last stage of dementia."""

from typing import NamedTuple

Moments = tuple[float, float]


class Target(NamedTuple):
    #: The latent factor that it shares with kindred scores.
    trait: str
    #: The floor and the ceiling.
    low: float
    high: float
    #: Mean and standard deviation.
    normal: Moments
    mci: Moments
    dementia: Moments
    last: Moments
    #: Drawn from a log-normal distribution, for a long upper tail.
    skewed: bool = False
    decimals: int = 0


# MMSE, ADAS-Cog 13 and FAQ at entry are ADNI's published figures. All others are rough.
# fmt: off
TARGETS = {
    "mmse": Target("general", 0, 30, (29.0, 1.2), (27.5, 1.9), (23.1, 2.3), (3, 3)),
    "moca": Target("general", 1, 30, (26, 2.5), (23, 3.2), (17, 4.5), (0, 2)),
    "adas13": Target("memory", 0, 85, (8.9, 4.4), (16.4, 6.7), (29.8, 8.2), (75, 7)),
    "faq": Target("function", 0, 30, (0.2, 1.0), (3.2, 4.1), (13.0, 6.9), (42, 4)),
    "gds15": Target("mood", 0, 15, (1.0, 1.4), (1.8, 1.9), (1.9, 2.0), (2, 3)),
    "lm_immediate": Target("memory", 0, 25, (14, 3.2), (8.3, 3.5), (4.1, 2.8), (-4, 2)),
    "lm_delayed": Target("memory", 0, 25, (13, 3.3), (5.8, 3.4), (1.4, 1.9), (-8, 2)),
    "ravlt_immediate": Target("memory", 0, 75, (45, 10), (34, 10.5), (23, 7.5), (0, 4)),
    "ravlt_learning": Target("memory", -3, 12, (6, 2.3), (4.1, 2.6), (1.8, 1.8), (0, 1)),
    "ravlt_pct_forgetting": Target("memory", -30, 100, (35, 28), (60, 33), (89, 21), (170, 25)),
    "tmt_a": Target("speed", 12, 150, (34, 12), (42, 19), (63, 35), (200, 70), skewed=True),
    "tmt_b": Target("speed", 25, 300, (82, 40), (116, 65), (195, 87), (700, 250), skewed=True),
    "animal_fluency": Target("language", 0, 50, (21, 5.4), (17, 5.1), (12, 5), (0, 2)),
    "ecog_pt_total": Target("mood", 1, 4, (1.4, 0.33), (1.8, 0.55), (1.9, 0.6), (2, 0.6),
        skewed=True, decimals=2),
    "ecog_sp_total": Target("function", 1, 4, (1.2, 0.28), (1.7, 0.6), (2.7, 0.65), (4.4, 0.4), decimals=2),
    "hippocampus": Target("volume", 2500, 12_000, (7400, 900), (6800, 1130), (5770, 1020), (4300, 900)),
    "entorhinal": Target("volume", 900, 7000, (3850, 630), (3500, 750), (2850, 700), (1900, 550)),
    "mid_temporal": Target("volume", 7000, 35_000, (20_400, 2700), (19_600, 2900), (17_300, 3100),
        (13_000, 2800)),
    "ventricles": Target("ventricles", 5000, 200_000, (33_000, 18_000), (40_000, 22_500),
        (50_000, 24_500), (80_000, 35_000), skewed=True),
    "fdg": Target("metabolism", 0.5, 1.9, (1.31, 0.11), (1.24, 0.13), (1.07, 0.14), (0.8, 0.12),
        decimals=3),
    "av45": Target("amyloid", 0.8, 2.4, (1.11, 0.18), (1.21, 0.23), (1.39, 0.22), (1.42, 0.22),
        skewed=True, decimals=3),
    "csf_abeta42": Target("amyloid", 200, 1700, (1200, 440), (970, 440), (670, 320), (600, 280), skewed=True),
    "csf_tau": Target("tau", 80, 1300, (238, 90), (287, 130), (368, 145), (390, 150),
        skewed=True, decimals=1),
    "csf_ptau": Target("tau", 8, 120, (22, 9), (28, 14), (37, 16), (38, 16), skewed=True, decimals=1),
}
# fmt: on
