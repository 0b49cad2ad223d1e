"""A patient's record as a FHIR R4 bundle. A measure with no verified LOINC code has only our own code."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from adcdss.domain.clinic.record import AssessmentView, Record, VisitView
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.measures.measure import RATING, Measure
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.results.base import SCORE_LABELS, Scores
from adcdss.domain.results.risk import SURVIVAL, range_of_hundred

Resource = dict[str, Any]

LOINC = "http://loinc.org"
UCUM = "http://unitsofmeasure.org"
#: Our own code systems.
MEASURES = "urn:adcdss:measure"
ESTIMATES = "urn:adcdss:estimate"
_HL7 = "http://terminology.hl7.org/CodeSystem"
_TEST_DATA = {
    "security": [{"system": f"{_HL7}/v3-ActReason", "code": "HTEST", "display": "test health data"}]
}
_SCORE = "{score}"
#: The UCUM code of each unit that has one.
_UNITS = {"mm³": "mm3", "pg/mL": "pg/mL", "years": "a", "s": "s", "%": "%", _SCORE: _SCORE}
_CATEGORIES = {
    "cognitive": "survey",
    "functional": "survey",
    "mood": "survey",
    RATING: "survey",
    "mri": "imaging",
    "pet": "imaging",
    "csf": "laboratory",
    "blood": "laboratory",
    "genetic": "laboratory",
}
#: Beside severity. Risks go in a RiskAssessment.
_OBSERVED_SCORES = ("dtb", "dsi_diagnosis", "dsi_progression")


def bundle(clinic: Clinic, record: Record, assessments: Mapping[int, AssessmentView]) -> bytes:
    """Write every standing visit with its latest assessment, which `assessments` holds by the visit's id."""
    writer = _Writer(clinic, record)
    entries = [writer.patient()]
    for visit in record.visits:
        entries += writer.observations(visit)
        if visit.id in assessments:
            entries += writer.estimates(visit, assessments[visit.id])
    whole = {
        "resourceType": "Bundle",
        "type": "collection",
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        "entry": [{"fullUrl": url, "resource": resource} for url, resource in entries],
    }
    return json.dumps(whole, indent=2, ensure_ascii=False).encode()


class _Writer:
    """Makes one patient's resources. A `place` in the record, such as (visit id, key), fixes each URL."""

    def __init__(self, clinic: Clinic, record: Record) -> None:
        self.clinic = clinic
        self.record = record
        self.details = record.patient.details

    def url(self, *place: object) -> str:
        """Make a resource's URL, the same at every export so that a receiver can tell what it has."""
        whose = (self.clinic.name, self.record.patient.id, self.details.birth_date, *place)
        return uuid5(NAMESPACE_URL, "/".join(map(str, whose))).urn

    def entry(
        self, kind: str, place: tuple, fields: Resource, synthetic: bool = False
    ) -> tuple[str, Resource]:
        """Return a resource's URL and the resource, marked as test data if it is synthetic or the demo's."""
        url = self.url(*place)
        marks = {"meta": _TEST_DATA} if synthetic or self.clinic.demo else {}
        return url, {"resourceType": kind, "id": url.removeprefix("urn:uuid:"), **marks, **fields}

    def patient(self) -> tuple[str, Resource]:
        details = self.details
        record_number = {"coding": [{"system": f"{_HL7}/v2-0203", "code": "MR"}]}
        given = {"given": [details.given_name]} if details.given_name.strip() else {}
        fields = {
            "identifier": [
                {"type": record_number, "value": details.number, "assigner": {"display": self.clinic.name}}
            ],
            "name": [{"family": details.family_name, **given}],
            "gender": details.sex or "unknown",
            "birthDate": details.birth_date.isoformat(),
        }
        return self.entry("Patient", (), fields)

    def observed(self, visit: VisitView, code: Resource) -> Resource:
        """Return the fields that every resource about a visit has."""
        return {
            "status": "amended" if len(visit.revisions) > 1 else "final",
            "code": code,
            "subject": {"reference": self.url()},
            "effectiveDateTime": visit.current.visit_date.isoformat(),
        }

    def observations(self, visit: VisitView) -> Iterator[tuple[str, Resource]]:
        for key, value in visit.current.values.items():
            measure = self.record.catalogue[key]
            fields = self.observed(visit, _code(measure)) | {"valueQuantity": _quantity(measure, value)}
            if category := _CATEGORIES.get(measure.modality):
                fields["category"] = [
                    {"coding": [{"system": f"{_HL7}/observation-category", "code": category}]}
                ]
            yield self.entry("Observation", (visit.id, key), fields)
        if visit.diagnosis:
            named = _own(f"{MEASURES}:diagnosis", visit.diagnosis, DIAGNOSES[visit.diagnosis])
            fields = self.observed(visit, _own(MEASURES, "diagnosis", "Clinician's diagnosis"))
            yield self.entry("Observation", (visit.id, "diagnosis"), fields | {"valueCodeableConcept": named})

    def estimates(self, visit: VisitView, assessment: AssessmentView) -> Iterator[tuple[str, Resource]]:
        for method, result in assessment.results.items():
            basis = assessment.findings[method].basis
            common = {
                "method": {"text": f"adcdss {METHODS[method]}, version {basis.version_id}; {basis.group}"},
                "note": [
                    {"text": text} for text in (result.sentence, *assessment.cautions, *result.cautions)
                ],
            }
            for key, label, value in _coded(result.scores()):
                fields = self.observed(visit, _own(ESTIMATES, key, f"{label} (model estimate)")) | common
                fields["valueQuantity"] = {"value": round(value, 3)}
                yield self.entry("Observation", (visit.id, "estimate", key), fields, basis.synthetic)
            if method == "risk":
                fields = self.risk(visit, result) | common
                yield self.entry("RiskAssessment", (visit.id, "estimate", "risk"), fields, basis.synthetic)

    def risk(self, visit: VisitView, result: Any) -> Resource:
        fields = self.observed(visit, _own(ESTIMATES, "risk", METHODS["risk"]))
        fields["occurrenceDateTime"] = fields.pop("effectiveDateTime")
        if used := [key for key in visit.current.values if key in result.inputs]:
            fields["basis"] = [{"reference": self.url(visit.id, key)} for key in used]
        fields["prediction"] = [_prediction(result, horizon, visit) for horizon in result.risks]
        return fields


def _prediction(result: Any, horizon: int, visit: VisitView) -> Resource:
    start = visit.current.visit_date
    is_leap_day = (start.month, start.day) == (2, 29)
    end = start.replace(year=start.year + horizon, day=28 if is_leap_day else start.day)
    interval = range_of_hundred(*result.intervals[horizon])
    return {
        "outcome": {"text": "Dementia"},
        "probabilityDecimal": round(result.risks[horizon], 4),
        "whenPeriod": {"start": start.isoformat(), "end": end.isoformat()},
        # R4 lets a probability be a fraction or a percentage.
        "rationale": f"A fraction from 0 to 1, whose 90% range is {interval} in 100. {SURVIVAL}",
    }


def _coded(scores: Scores) -> Iterator[tuple[str, str, float]]:
    """Yield the code, label and value of each score that is an Observation. Severity's code has its scale."""
    for name, value in scores.items():
        if name == "severity":
            scale = SCALES[scores["severity_scale"]]
            yield f"severity_{scale.key}", scale.label, value
        elif name in _OBSERVED_SCORES:
            yield name, SCORE_LABELS[name], value


def _own(system: str, code: str, label: str) -> Resource:
    """Make a CodeableConcept in one of our own code systems."""
    return {"coding": [{"system": system, "code": code, "display": label}], "text": label}


def _code(measure: Measure) -> Resource:
    code = _own(MEASURES, measure.key, measure.label)
    if measure.loinc:
        code["coding"].insert(0, {"system": LOINC, "code": measure.loinc})
    return code


def _quantity(measure: Measure, value: float) -> Resource:
    quantity: Resource = {"value": int(value) if value.is_integer() else value}
    unit = measure.unit
    if not unit and _CATEGORIES.get(measure.modality) == "survey":
        unit = _SCORE
    if unit:
        quantity["unit"] = unit
    if unit in _UNITS:
        quantity |= {"system": UCUM, "code": _UNITS[unit]}
    return quantity
