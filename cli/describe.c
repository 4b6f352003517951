#include "describe.h"

#include "base/pb.h"
#include "task/advice.h"

json_t *
describe_task(const Task *task)
{
    g_autofree char *command = advice_command(task);

    return json_pack("{so so so ss ss ss si so so ss*}", "id", json_text(task->id), "title",
                     json_text(task->brief->title), "repo", json_text(task->brief->repo), "state",
                     task_state_name(task->state), "owner", task_owner(task), "wait",
                     pb_enum_name(wait, task->wait), "attempts", (int)task->attempts, "reason",
                     json_text(task->reason), "commit", json_text(task->commit), "command",
                     command);
}
