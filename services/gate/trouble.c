#include "trouble.h"

#include "base/text.h"
#include "store/alerts.h"
#include "task/task.h"

void
trouble_set(Trouble *trouble, Wait wait, const char *reason, gint64 first_ms, gint64 longest_ms)
{
    if (reason != NULL)
        text_set(&trouble->reason, reason);
    trouble->wait = wait;
    backoff_start(&trouble->retry, first_ms, longest_ms);
}

void
trouble_clear(Trouble *trouble)
{
    g_free(trouble->reason);
    *trouble = (Trouble){ 0 };
}

void
trouble_write_alert(const Trouble *trouble, Txn *txn, const char *rule, const char *subject,
                    const char *prefix)
{
    if (trouble->alarming)
        alerts_open(txn,
                    wait_needs_person(trouble->wait) ? ALERT__KIND__PERSON : ALERT__KIND__FAULT,
                    rule, subject, "%s%s", prefix, trouble->reason);
    else
        alerts_clear(txn, rule, subject);
}
