import { expect } from 'vitest';

/** The message of the one-line InputError with which `promise` must reject. */
export async function refusal(promise) {
  const error = await promise.then(
    () => expect.unreachable('The input was accepted.'),
    (reason) => reason,
  );
  expect(error).toMatchObject({ name: 'InputError', message: expect.not.stringContaining('\n') });
  return error.message;
}
