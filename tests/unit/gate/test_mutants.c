#include "proof/mutants/mutants.h"

#include "base/pb.h"

#include <string.h>

static const struct {
    const char *path, *before, *after, *first;
} choices[] = {
    { "a.py", NULL, "def f(p):\n    return sum(p)\n", "return sum(p) + 1" },
    { "a.py", NULL, "def f(a, b):\r\n    return a + b\r\n", "return a + 2 * b" },
    { "a.py", NULL, "def f(a):\n    return g(a)", "return None" },
    { "a.py", "def f(a):\n    return a\n",
      "def f(a):\n    if a < 0:\n        return 0\n    return abs(a)\n", "return 1" },
    { "a.py", "def f(a):\n    return a\n",
      "def f(a):\n    if a < 0:\n        raise Bad()\n    return a\n", "if (a < 0) and False:" },
    { "a.py", "if a:\n    f()\n", "if a or b:\n    f()\n", "if a or (b and False):" },
    { "a.py", "if a:\n    f()\n", "if b or c:\n    f()\n", "if not (b or c):" },
    { "a.c", "if ((a == 0) || (c == 0))\n", "if ((a == 0) || (a->b == 0) || (c == 0))\n",
      "if ((a == 0) || ((a->b == 0) && 0) || (c == 0))" },
    { "a.go", "if a {\r\n}\r\n", "if b > 0 && a { // c\r\n}\r\n",
      "if ((b > 0) || true) && a { // c" },
    { "a.c", "int f(void) {\n  while (a) {\n    g();\n  }\n}\nint h(void) {\n}\n",
      "int f(void) {\n  while (a) {\n    if (b) {\n      goto fail;\n    }\n    g();\n  }\n}\nint "
      "h(void) {\n  k();\n}\n",
      "if ((b) && 0) {" },
    { "a.c", NULL,
      "bool f(void) {\n  a = malloc(n);\n  if (a == NULL) {\n    return false;\n  }\n  g(a);\n}\n",
      "while (0) g(a);" },
    { "a.rs", NULL, "fn f() {\n    let n = a.len();\n}\n",
      "let n = usize::wrapping_add(a.len(), 1);" },
    { "a.rs", NULL, "fn f() {\n    let n = g(a);\n}\n", "assert!(false); let n = g(a);" },
    { "a.py", "def f():\n  g(1)\n", "def f():\n  with h:\n    g(1)\n    k(x)\n", "pass" },
    { "a.py", NULL, "import a\n__version__ = \"1.2\"\nlog.info(\n    \"a\",\n    1 + 2,\n)\n",
      NULL },
    { "a.js", NULL, "function f(s) {\n  return s.trim();\n}\n", "return s.trim() + \"X\";" },
    { "a.ts", NULL, "function f(s: S): boolean {\n  return g(s);\n}\n", "return !g(s);" },
    { "a.ts", NULL, "interface A {\n  a: true;\n}\n", NULL },
    { "a.go", NULL, "func (s *S) F(a int) (int, error) {\n\treturn g(a), nil\n}\n",
      "return g(a) + 1, nil" },
    { "a.go", NULL, "func F(a int) {\n\tg(a)\n}\n", "if false { g(a) }" },
    { "a.go", NULL, "func F() interface{} {\n\treturn a\n}\n",
      "return func(interface{}) (zero interface{}) { return }(a)" },
    { "a.go", NULL, "// Code generated. DO NOT EDIT.\nconst A = 1\n", NULL },
    { "a.rs", NULL, "fn f(a: &[i32]) -> i32 {\n    a.iter().sum()\n}\n",
      "i32::wrapping_add(a.iter().sum(), 1)" },
    { "a.rs", NULL, "fn f() -> Result<u8, E> {\n    Ok(g())\n}\n", "Ok(u8::wrapping_add(g(), 1))" },
    { "a.rs", NULL, "#[test]\nfn f() {\n    g(1);\n}\n", NULL },
    { "A.java", NULL, "class A {\n  static int max(int a) {\n    return g(a);\n  }\n}\n",
      "return g(a) + 1;" },
    { "a.c", NULL, "size_t\nf(char *s)\n{\n    return strlen(s);\n}\n", "return strlen(s) + 1;" },
    { "a.c", NULL, "int f(void) { return 1; }\n", "int f(void) { return 0; }" },
    { "a.c", NULL, "void f(void) {\n    while (i < n)\n        i++;\n}\n", NULL },
    { "a.rs", NULL, "mod m {\n    fn f() -> u8 {\n        g()\n    }\n}\n",
      "u8::wrapping_add(g(), 1)" },
    { "a.go", NULL, "func N() string { return \"n\" }\nfunc F() int { return g() }\n",
      "func F() int { return g() + 1 }" },
    { "a.go", "func F() {\n\tswitch {\n\t}\n}\n", "func F() {\n\tswitch {\n\tcase f.A:\n\t}\n}\n",
      "case f.A && false:" },
    { "a.go", "func F() {\n\tswitch a {\n\t}\n}\n",
      "func F() {\n\tswitch a {\n\tcase f.A:\n\t}\n}\n", NULL },
    { "a.ts", "const m = s\n  ? a\n  : b;\n", "const m = o?.s\n  ? a\n  : b;\n",
      "const m = !(o?.s)" },
    { "tests/a.py", NULL, "A = 1\n", NULL },
};

static const struct {
    const char *path, *before, *after;
    gboolean changes_code;
} changes[] = {
    { "a.py", "a = 1\n", "# b\r\na  =  1  # c", FALSE },
    { "a.py", "def f():\n  g()\n", "def f():\n    \"\"\"Doc.\"\"\"\n    g()\n", FALSE },
    { "a.py", "f('a', b)\n", "f(\n    \"a\",\n    b,\n)\n", FALSE },
    { "a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n", TRUE },
    { "a.py", "a = \"b c\"\n", "a = \"b  c\"\n", TRUE },
    { "a.py", "a = \"\"\"b\nc\"\"\"\n", "a = \"\"\"b\n\nc\"\"\"\n", TRUE },
    { "a.py", "__version__ = \"1.2\"\n", "__version__ = \"1.3\"\n", FALSE },
    { "a.py", "MIN_VERSION = \"1.2\"\n", "MIN_VERSION = \"1.3\"\n", TRUE },
    { "a.py", "version = 1\n", "version = 2\n", TRUE },
    { "a.py", NULL, "", FALSE },
    { "a.go", "const Version = \"1.2.0\"\n", "const Version = \"1.3.0\"\n", FALSE },
    { "a.h", "#define A_VERSION_PATCH 1\n", "#define A_VERSION_PATCH 2\n", FALSE },
    { "A.java", "static final String VERSION = \"1.2\";", "static final String VERSION = \"1.3\";",
      FALSE },
    { "a.rs", "fn f() {}\n", "fn f() {}\n#[cfg(test)]\nmod t {\n}\n", FALSE },
    { "a.rs", "#![allow(\n    a::b,\n    c\n)]\nfn f() {}\n", "#![allow(\n    c\n)]\nfn f() {}\n",
      FALSE },
    { "a.rs", "#![allow(\n    c\n)]\na\n", "#![allow(\n    c\n)]\nb\n", TRUE },
    { "a.c", "#if (A_VERSION != 1) || (B_VERSION != 7)\n#error no\n",
      "#if (A_VERSION != 1) || (B_VERSION != 8)\n#error no\n", FALSE },
    { "a.c", "#if A_VERSION != 7\nf();\n", "#if A_VERSION != 8\nf();\n", TRUE },
    { "a.c", "int a;\n", NULL, TRUE },
    { "a.rb", "a\n", "b\n", TRUE },
    { "a.json", "1", "2", FALSE },
};

static GPtrArray *
diff_of(const char *path, const char *before, const char *after)
{
    GPtrArray *diff = g_ptr_array_new_with_free_func((GDestroyNotify)file_diff_free);

    g_ptr_array_add(diff, file_diff_new(path, before, after));
    return diff;
}

static void
test_first_mutant(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autoptr(GPtrArray) diff = diff_of(choices[i].path, choices[i].before, choices[i].after);
        pb_autofree Proof *proof = pb_new(proof);

        mutants_choose(diff, proof);
        g_assert_cmpstr(proof->n_mutants > 0 ? proof->mutants[0]->mutated : NULL, ==,
                        choices[i].first);
    }
}

static void
test_changes_code(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GPtrArray) diff = diff_of(changes[i].path, changes[i].before, changes[i].after);

        if (diff_changes_code(diff) != changes[i].changes_code)
            g_test_fail_printf("wrong for case %zu, in %s", i, changes[i].path);
    }
}

static void
test_why_none(void)
{
    static const struct {
        const char *path, *before, *after, *why;
    } cases[] = {
        { "a.py", "f()\ng()\n", "f()\n", "only removes" },
        { "a.py", "f()\n", NULL, "only removes" },
        { "a.rb", "f\n", "g\n", "its language" },
        { "vendor/a.py", "f()\n", "g()\n", "vendored" },
        { "a.py", "import a\n", "import b\n", "imports" },
        { "a.py", "class A:\n    pass\n", "class A(B):\n    pass\n", "has a form" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) diff = diff_of(cases[i].path, cases[i].before, cases[i].after);

        if (strstr(mutants_why_none(diff), cases[i].why) == NULL)
            g_test_fail_printf("case %zu gives: %s", i, mutants_why_none(diff));
    }
}

static GPtrArray *
apply_all(const GPtrArray *diff, Proof *proof)
{
    g_autoptr(GPtrArray) mutants = g_ptr_array_new();

    mutants_choose(diff, proof);
    for (gsize i = 0; i < proof->n_mutants; i++)
        g_ptr_array_add(mutants, proof->mutants[i]);
    return mutants_apply(diff, mutants);
}

static void
test_apply(void)
{
    g_autoptr(GPtrArray) diff =
        diff_of("a.py", NULL, "\xef\xbb\xbfN = 1\r\ndef f():\r\n\treturn True");
    pb_autofree Proof *proof = pb_new(proof);
    g_autoptr(GPtrArray) edits = apply_all(diff, proof);

    g_assert_cmpuint(edits->len, ==, 1);
    g_assert_cmpstr(((TreeEdit *)edits->pdata[0])->text, ==,
                    "\xef\xbb\xbfN = 2\r\ndef f():\r\n\treturn False");
}

/* Splices the cases above into nonsense, and reads that as each language. */
static void
test_any_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(14);

    for (gsize round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(NULL);

        for (int piece = 0; piece < 6; piece++) {
            const char *source = choices[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))].after;

            g_string_append(text, source + g_rand_int_range(random, 0, (int)strlen(source)));
        }

        g_autoptr(GPtrArray) diff =
            diff_of(choices[round % G_N_ELEMENTS(choices)].path, NULL, text->str);
        pb_autofree Proof *proof = pb_new(proof);
        g_autoptr(GPtrArray) edits = apply_all(diff, proof);

        g_assert_cmpuint(proof->n_mutants, <=, MOST_MUTANTS);
        g_assert_cmpuint(edits->len, ==, proof->n_mutants > 0);
        for (gsize i = 0; i < proof->n_mutants; i++)
            g_assert_cmpstr(proof->mutants[i]->mutated, !=, proof->mutants[i]->original);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/mutants/most-telling-comes-first", test_first_mutant);
    g_test_add_func("/mutants/layout-is-not-code", test_changes_code);
    g_test_add_func("/mutants/say-why-there-are-none", test_why_none);
    g_test_add_func("/mutants/keep-line-endings", test_apply);
    g_test_add_func("/mutants/any-text-gives-real-changes", test_any_text);
    return g_test_run();
}
