#include "task/grade.h"

#include "base/text.h"
#include "task/evidence.h"

enum { RANK_UNPROVED, RANK_CAUTIONED, RANK_COVERED, RANK_PROVED, RANK_NO_CODE };

Proof__Grade
task_grade(const Task *task)
{
    return task_proof(task) != NULL ? task->proof->grade : PROOF__GRADE__UNKNOWN;
}

int
grade_rank(Proof__Grade grade, gsize cautions)
{
    switch (grade) {
    case PROOF__GRADE__COVERED:
        return cautions > 0 ? RANK_CAUTIONED : RANK_COVERED;
    case PROOF__GRADE__PROVED:
        return cautions > 0 ? RANK_CAUTIONED : RANK_PROVED;
    case PROOF__GRADE__NO_CODE:
        return cautions > 0 ? RANK_CAUTIONED : RANK_NO_CODE;
    default:
        return RANK_UNPROVED;
    }
}

gboolean
grade_deserves_look(Proof__Grade grade, gsize cautions)
{
    return grade_rank(grade, cautions) <= RANK_CAUTIONED;
}

int
task_rank(const Task *task)
{
    g_autoptr(GPtrArray) cautions = task_cautions(task);

    return grade_rank(task_grade(task), cautions->len);
}

gboolean
task_deserves_look(const Task *task)
{
    return task_rank(task) <= RANK_CAUTIONED;
}

char *
grade_count_looks(guint landings, guint deliveries)
{
    GString *words = g_string_new(NULL);

    if (landings > 0 || deliveries == 0)
        g_string_append_printf(words, "%u landing%s", landings, text_plural(landings));
    if (deliveries > 0)
        g_string_append_printf(words, "%s%u %s", landings > 0 ? " and " : "", deliveries,
                               deliveries == 1 ? "delivery" : "deliveries");
    g_string_append(words, landings + deliveries == 1 ? " deserves a look" : " deserve a look");
    return g_string_free(words, FALSE);
}
