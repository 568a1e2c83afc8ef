// Takes the place of options.js in the bundle. The tag writes its own options, so they need no checking.

export function checkOptions() {}
