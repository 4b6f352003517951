#include "report/report.h"

#include "base/json.h"

json_t *
report_json(const Report *report)
{
    return json_from_message(report);
}
