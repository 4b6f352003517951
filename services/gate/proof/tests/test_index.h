/* Finds the test function behind a name in a check's results, whichever runner wrote it. Pure. */
#pragma once

#include "proof/tests/test_finder.h"

typedef struct TestIndex TestIndex;

TestIndex *test_index_new(void);
void test_index_free(TestIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestIndex, test_index_free)

/* `test` must outlive the index. */
void test_index_add(TestIndex *index, const Statement *test);

/* Whether a test can be found at all. One whose title is computed cannot. */
gboolean test_index_can_find(const Statement *test);

/* A new array of the tests with the function name or title that `name` has. */
GPtrArray *test_index_namesakes(const TestIndex *index, const char *name);

/* Of those, the ones whose file and suites fit `name` best. */
GPtrArray *test_index_find(const TestIndex *index, const char *name);

/* The last part of a name, without its file, suites and parameters. */
char *test_name_leaf(const char *name);

/* A file's name without its folders and extensions. */
char *test_file_stem(const char *path);
