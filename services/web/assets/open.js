// A link without the token leads on only in a browser that has had the whole link before.

const home = localStorage.getItem("home");
if (home) location.replace(home + location.hash);
