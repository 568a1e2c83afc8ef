#!/usr/bin/env node
import { launch } from './launch.js'

launch('lapgate-kit', process.env.LAPGATE_KIT_BIN)
