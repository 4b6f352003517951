/* The process that writes, and the recovery from one that was killed. write.h has the steps. */
#include "checkout/writer.h"

#include "base/error.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/site.h"
#include "checkout/commit.h"
#include "checkout/git_locks.h"
#include "process/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/*
 * In the state folder: a file that names each repository that we write to. A link would lead test
 * runners in a circle.
 */
#define KNOWN_REPOSITORIES "checkouts"

/* Ends the programs that the writer runs, now and each second. It then fails, and cleans up. */
static void
give_up(int number G_GNUC_UNUSED)
{
    kill(0, SIGTERM);
    alarm(1);
}

static void
set_interruptible(gboolean is_interruptible)
{
    const struct sigaction action = { .sa_handler = is_interruptible ? give_up : SIG_IGN,
                                      .sa_flags = SA_RESTART };

    sigaction(SIGHUP, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
}

/* Carries out a saved plan. The journal stays only if that could be neither finished nor undone. */
static gboolean
settle(const WriteJournal *journal, const WritePlan *plan, WriteResult *result, GError **error)
{
    gboolean is_settled = FALSE;
    gboolean succeeded = commit_plan(journal, plan, result, &is_settled, error);

    if (is_settled)
        write_journal_discard(journal, NULL);
    return succeeded;
}

static gboolean
resume(const WriteJournal *journal, const WritePlan *plan, WriteResult *result, GError **error)
{
    pb_autofree WriteResult *earlier = pb_new(write_result);

    if (!g_file_test(plan->worktree, G_FILE_TEST_IS_DIR))
        return !g_file_test(plan->git_dir, G_FILE_TEST_IS_DIR) ||
               fail(error, ERROR_INVALID, "%s was interrupted in %s, which is moved or gone",
                    plan->what, plan->worktree);
    if (!settle(journal, plan, earlier, error)) {
        g_prefix_error(error, "%s was interrupted in %s, and cannot be put right: ", plan->what,
                       plan->worktree);
        return FALSE;
    }
    pb_append(
        result, notices,
        g_strdup_printf("%s was interrupted in %s, and is now %s", plan->what, plan->worktree,
                        earlier->outcome == WRITE_RESULT__OUTCOME__DONE ? "finished" : "undone"));
    for (gsize i = 0; i < earlier->n_notices; i++)
        pb_append(result, notices, g_strdup(earlier->notices[i]));
    return TRUE;
}

static gboolean
recover(const WriteJournal *journal, WriteResult *result, GError **error)
{
    if (!write_journal_has(journal, "."))
        return TRUE;

    pb_autofree WritePlan *plan = write_journal_load_plan(journal);

    git_locks_release_ref(journal);
    if (plan == NULL)
        pb_append(result, notices,
                  g_strdup_printf("a write to %s was interrupted, and is now cleaned up; it left "
                                  "nothing half done",
                                  journal->common));
    return (plan == NULL || resume(journal, plan, result, error)) &&
           write_journal_discard(journal, error);
}

static gboolean
write_alone(const char *common, WriteFunc func, gconstpointer data, pid_t parent,
            WriteResult *result, GError **error)
{
    g_autoptr(WriteJournal) journal = write_journal_open(common, error);

    if (journal == NULL || !recover(journal, result, error))
        return FALSE;
    set_interruptible(TRUE);
    if (func == NULL || getppid() != parent)
        return TRUE;

    gboolean succeeded =
        files_make_folder(journal->folder, error) && func(journal, data, result, error);

    set_interruptible(FALSE);
    if (!write_journal_has(journal, "plan"))
        write_journal_discard(journal, NULL);
    return succeeded;
}

/* In its own session, which neither the terminal nor the end of a job signals. */
static void
become_writer(void)
{
    sigset_t none;

    setsid();
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGIO, SIG_IGN); /* from the leases in swap.c */
    set_interruptible(FALSE);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
}

G_GNUC_NORETURN static void
run_writer(const char *common, WriteFunc func, gconstpointer data, pid_t parent, Fd answer)
{
    WriteResult *result = pb_new(write_result);
    GError *error = NULL;

    become_writer();
    if (!write_alone(common, func, data, parent, result, &error)) {
        pb_set(&result->error, error->message);
        result->error_code = error->domain == NIGHTSHIFT_ERROR ? error->code : ERROR_FAILED;
    }

    gsize size;
    gconstpointer packed = g_bytes_get_data(pb_pack(result), &size);

    _exit(write(answer, packed, size) == (gssize)size ? 0 : 1);
}

static WriteResult *
run_in_writer(const char *common, WriteFunc func, gconstpointer data, GError **error)
{
    const pid_t parent = getpid();
    g_auto(Fd) answer = memfd_create("result", MFD_CLOEXEC);
    const pid_t writer = answer >= 0 ? fork() : -1;

    if (writer == 0)
        run_writer(common, func, data, parent, answer);
    if (writer < 0) {
        fail_errno(error, "cannot start a write to %s", common);
        return NULL;
    }
    if (process_wait(writer, 0, NULL) != 0) {
        kill(-writer, SIGTERM); /* A filter may be left. */
        fail(error, ERROR_FAILED, "the process that wrote to %s was killed", common);
        return NULL;
    }

    g_autoptr(GMappedFile) packed = g_mapped_file_new_from_fd(answer, FALSE, error);
    WriteResult *result = packed != NULL
                              ? pb_unpack(PB_TYPE(write_result), g_mapped_file_get_contents(packed),
                                          g_mapped_file_get_length(packed))
                              : NULL;

    if (result != NULL && *result->error != '\0') {
        fail(error, result->error_code, "%s", result->error);
        pb_clear(&result);
    }
    return result;
}

static void
remember_repository(const char *common)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, common, -1);
    g_autofree char *folder = site_path(KNOWN_REPOSITORIES);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *known = files_read(path);

    if (g_strcmp0(known, common) != 0 && files_make_folder(folder, NULL))
        g_file_set_contents(path, common, -1, NULL);
}

WriteResult *
write_run(const char *common, WriteFunc func, gconstpointer data, GError **error)
{
    remember_repository(common);
    return run_in_writer(common, func, data, error);
}

void
writer_go_on_to_the_end(void)
{
    set_interruptible(FALSE);
}

gboolean
writer_commit(const WriteJournal *journal, const WritePlan *plan, WriteResult *result,
              GError **error)
{
    set_interruptible(FALSE);
    return write_journal_save_plan(journal, plan, error) && settle(journal, plan, result, error);
}

static GPtrArray *
known_repositories(void)
{
    GPtrArray *commons = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = site_path(KNOWN_REPOSITORIES);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        char *common = files_read(path);

        if (common != NULL)
            g_ptr_array_add(commons, common);
    }
    return commons;
}

GStrv
write_recover(const char *common)
{
    g_autoptr(GStrvBuilder) notices = g_strv_builder_new();
    g_autoptr(GPtrArray) commons = known_repositories();

    if (common != NULL && !g_ptr_array_find_with_equal_func(commons, common, g_str_equal, NULL))
        g_ptr_array_add(commons, g_strdup(common));
    FOR_EACH (char, each, commons) {
        g_autoptr(GError) error = NULL;
        pb_autofree WriteResult *result = write_journal_state(each) == JOURNAL_ABANDONED
                                              ? run_in_writer(each, NULL, NULL, &error)
                                              : NULL;

        if (error != NULL)
            g_strv_builder_add(notices, error->message);
        for (gsize i = 0; result != NULL && i < result->n_notices; i++)
            g_strv_builder_add(notices, result->notices[i]);
    }
    return g_strv_builder_end(notices);
}

gboolean
write_is_under_way(void)
{
    g_autoptr(GPtrArray) commons = known_repositories();

    FOR_EACH (char, common, commons)
        if (write_journal_state(common) == JOURNAL_IN_USE)
            return TRUE;
    return FALSE;
}
