"""Reading a patient's whole record."""

from adcdss.domain.clinic.record import (
    Record,
)
from adcdss.services.core.operation import Context, read_operation
from adcdss.services.records.unchecked.patient_access import open_patient
from adcdss.services.records.unchecked.record_view import record_of


def read_record(ctx: Context, patient_id: int) -> Record:
    with read_operation(ctx, "record.read") as op:
        return record_of(op, open_patient(op, patient_id))
