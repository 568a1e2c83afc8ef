// Chromium for tests, less what makes each new context cost seconds of CPU.
import { launchChromium } from '../../e2e/harness/chromium.js'

/** Each window would load two pages for its address bar, and start a renderer in reserve. */
const COSTLY = ['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup', 'SpareRendererForSitePerProcess']

/** Chromium reads only the last `--disable-features`, so ours repeats Playwright's, but for those of Edge and Windows. */
const OFF_IN_PLAYWRIGHT = [
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'SuppressFullscreenFromUnfocusedView',
  'ThirdPartyStoragePartitioning',
]

export function launchLeanChromium({ flags = [], withoutFlags = [], withoutFeatures = [] } = {}) {
  const off = [...OFF_IN_PLAYWRIGHT, ...COSTLY, ...withoutFeatures]
  return launchChromium({ flags: [...flags, `--disable-features=${off}`], withoutFlags })
}
