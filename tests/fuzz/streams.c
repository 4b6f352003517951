/* Whatever an agent prints or leaves as its result is read without a fault. */
#include "base/pb.h"
#include "job/answer.h"
#include "job/ending.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
read_as_stream(const char *preset, const char *text, gsize size)
{
    static const BudgetConfig budget = BUDGET_CONFIG__INIT;
    g_autoptr(Transcript) transcript = transcript_new(dialect_of(preset), NULL, NULL);
    AgentConfig agent = AGENT_CONFIG__INIT;
    const Limits limits = { &agent, &budget, .timeout_ms = 1000, .cap_usd = 5 };

    agent.name = agent.preset = (char *)preset;
    transcript_read(transcript, text, size / 2);
    transcript_read(transcript, text + size / 2, size - size / 2);
    transcript_finish(transcript);

    pb_autofree Call *call = ending_classify(
        &limits, transcript, ending_cutoff(&limits, transcript, &(Timers){ 0 }), 1, 0);

    answer_take_from_words(call);
    g_assert(call->cost_usd >= 0 && g_utf8_validate(call->reason, -1, NULL));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const presets[] = { "claude", "codex", "opencode", "qwen", "gemini", "pi" };
    g_autofree char *words = g_utf8_make_valid((const char *)data, (gssize)size);
    g_autofree char *prose = NULL;
    g_autoptr(json_t) found = answer_find(words, &prose);
    g_autoptr(json_t) result = answer_parse((const char *)data, size, NULL);

    pb_free(answer_review(found));
    pb_free(answer_review(result));
    for (gsize i = 0; i < G_N_ELEMENTS(presets); i++)
        read_as_stream(presets[i], (const char *)data, size);
    return 0;
}
