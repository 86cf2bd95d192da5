// Makes, with the vendors' own SDKs, the calls that the test also makes with patchbay.
import { HiggsfieldClient } from '@higgsfield/client';
import { createHiggsfieldClient } from '@higgsfield/client/v2';
import { TypeSafeClient, choice, noul, score } from '@typesafe-ai/sdk';

const { PATCHBAY_HIGGSFIELD_API_BASE: baseURL, HIGGSFIELD_API_KEY: credentials, PATCHBAY_JEV_BASE_URL: jevURL } = process.env;

await createHiggsfieldClient({ credentials, baseURL }).subscribe('acme/fox', { input: { prompt: 'a fox', seed: 7 } });

// Only the first version of the SDK can upload.
const [apiKey, apiSecret] = credentials.split(':');
await new HiggsfieldClient({ apiKey, apiSecret, baseURL }).upload(Buffer.from('pixels'), 'image/png');

const jev = new TypeSafeClient({ baseURL: jevURL });
await jev.systemOne({
  state: 'The build is red.',
  questions: {
    bad: noul('Something is broken'),
    team: choice('Who?', { build: 'build', web: 'web' }),
    harm: score('How bad?', ['none', 'total']),
  },
});
await jev.models.list();
