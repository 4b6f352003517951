#include "bus/frames.h"
#include "task.pb-c.h"

static Brief *
receive(const char *body, gsize size)
{
    zmsg_t *frames = zmsg_new();

    zmsg_addstr(frames, "Brief");
    zmsg_addmem(frames, body, size);

    Brief *brief = frames_unpack(frames, PB_TYPE(brief));

    zmsg_destroy(&frames);
    return brief;
}

static void
test_only_what_can_be_stored_is_taken(void)
{
    static const char sound[] = "\x0a\x01t";
    static const char with_field_zero[] = "\x0a\x01t\x85\x00junk";
    pb_autofree Brief *taken = receive(sound, sizeof sound - 1);

    g_assert_cmpstr(taken->id, ==, "t");
    g_assert_null(receive(with_field_zero, sizeof with_field_zero - 1));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frames/only-what-can-be-stored-is-taken",
                    test_only_what_can_be_stored_is_taken);
    return g_test_run();
}
