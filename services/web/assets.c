#include "assets.h"

#include "http.h"
#include "report/report.h"
#include "weblink/weblink.h"

#define CSS "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

static const char app_js[] = {
#include "assets/app.js.inc"
};
static const char dom_js[] = {
#include "assets/dom.js.inc"
};
static const char server_js[] = {
#include "assets/server.js.inc"
};
static const char steady_js[] = {
#include "assets/steady.js.inc"
};
static const char drafts_js[] = {
#include "assets/drafts.js.inc"
};
static const char decide_js[] = {
#include "assets/decide.js.inc"
};
static const char compose_js[] = {
#include "assets/compose.js.inc"
};
static const char needs_js[] = {
#include "assets/needs.js.inc"
};
static const char overview_js[] = {
#include "assets/overview.js.inc"
};
static const char task_js[] = {
#include "assets/task.js.inc"
};
static const char story_js[] = {
#include "assets/story.js.inc"
};
static const char diff_js[] = {
#include "assets/diff.js.inc"
};
static const char log_js[] = {
#include "assets/log.js.inc"
};
static const char open_js[] = {
#include "assets/open.js.inc"
};
static const char app_css[] = {
#include "assets/app.css.inc"
};
static const char review_css[] = {
#include "assets/review.css.inc"
};
static const char icon_svg[] = {
#include "assets/icon.svg.inc"
};
static const char index_html[] = {
#include "assets/index.html.inc"
};
static const char open_html[] = {
#include "assets/open.html.inc"
};

static const Asset assets[] = {
    { "theme.css", CSS, report_theme_css }, { "app.js", SCRIPT, app_js },
    { "dom.js", SCRIPT, dom_js },           { "server.js", SCRIPT, server_js },
    { "steady.js", SCRIPT, steady_js },     { "drafts.js", SCRIPT, drafts_js },
    { "decide.js", SCRIPT, decide_js },     { "compose.js", SCRIPT, compose_js },
    { "needs.js", SCRIPT, needs_js },       { "overview.js", SCRIPT, overview_js },
    { "task.js", SCRIPT, task_js },         { "story.js", SCRIPT, story_js },
    { "diff.js", SCRIPT, diff_js },         { "log.js", SCRIPT, log_js },
    { "open.js", SCRIPT, open_js },         { "app.css", CSS, app_css },
    { "review.css", CSS, review_css },      { "icon.svg", "image/svg+xml", icon_svg },
    { "", HTTP_HTML, index_html },          { WEBLINK_DOOR, HTTP_HTML, open_html },
};

const Asset *
assets_find(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(assets); i++)
        if (g_str_equal(assets[i].path, path))
            return &assets[i];
    return NULL;
}
