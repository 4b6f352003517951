#include "assets.h"

#include "http.h"
#include "report/report.h"

#define CSS "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

static const char index_html[] = {
#include "assets/index.html.inc"
};
static const char icon_svg[] = {
#include "assets/icon.svg.inc"
};
static const char app_css[] = {
#include "assets/app.css.inc"
};
static const char app_js[] = {
#include "assets/app.js.inc"
};
static const char dom_js[] = {
#include "assets/dom.js.inc"
};
static const char server_js[] = {
#include "assets/server.js.inc"
};
static const char decide_js[] = {
#include "assets/decide.js.inc"
};
static const char overview_js[] = {
#include "assets/overview.js.inc"
};
static const char task_js[] = {
#include "assets/task.js.inc"
};

static const Asset assets[] = {
    { "theme.css", CSS, report_theme_css },
    { "", HTTP_HTML, index_html },
    { "icon.svg", "image/svg+xml", icon_svg },
    { "app.css", CSS, app_css },
    { "app.js", SCRIPT, app_js },
    { "dom.js", SCRIPT, dom_js },
    { "server.js", SCRIPT, server_js },
    { "decide.js", SCRIPT, decide_js },
    { "overview.js", SCRIPT, overview_js },
    { "task.js", SCRIPT, task_js },
};

const Asset *
assets_find(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(assets); i++)
        if (g_str_equal(assets[i].path, path))
            return &assets[i];
    return NULL;
}
