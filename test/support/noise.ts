import { onTestFinished, vi } from 'vitest';
import * as noise from '../../src/privacy/noise.js';

/** Until the test ends, runs with no threads add only this share of their noise. Returns a spy on what they ask for. */
export function scaleNoise(share) {
  const { addNoise } = noise;
  const spy = vi
    .spyOn(noise, 'addNoise')
    .mockImplementation((segments, deviation) => addNoise(segments, share * deviation));
  onTestFinished(() => spy.mockRestore());
  return spy;
}
