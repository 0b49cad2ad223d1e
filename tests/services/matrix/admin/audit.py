from adcdss.services.admin.audit import AuditQuery


def search_audit(clinic):
    return "admin", AuditQuery()


def verify_audit(clinic):
    return ("admin",)


def export_audit(clinic):
    return "admin", AuditQuery()
