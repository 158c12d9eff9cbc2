-- Sends each new photo to `lesionseg listen`, and again until its results are stored or it is refused for good.
-- Orthanc's own SendToModality() tries only once.

local PHOTOS = {
  ['1.2.840.10008.5.1.4.1.1.77.1.7'] = true,  -- Dermoscopic Photography
  ['1.2.840.10008.5.1.4.1.1.77.1.4'] = true,  -- VL Photographic
  ['1.2.840.10008.5.1.4.1.1.7'] = true,       -- Secondary Capture
  ['1.2.840.10008.5.1.4.1.1.7.4'] = true,     -- the same, in its multi-frame colour class
}
local FILE = (GetOrthancConfiguration().StorageDirectory or 'OrthancStorage') .. '/lesionseg-waiting.txt'

local waiting = {}  -- every unfinished photo. FILE lists them too, to outlast a restart
local sending = {}  -- the photo of each running job
local failed = {}   -- the photos to send again, oldest first
local has_heartbeat, stopping

local function mark(photo, is_waiting)
  waiting[photo] = is_waiting
  local file = assert(io.open(FILE .. '.new', 'w'))
  for each in pairs(waiting) do file:write(each, '\n') end
  assert(file:close() and os.rename(FILE .. '.new', FILE))
end

local function send(photo)
  if not photo or stopping then return end
  if not RestApiGet('/instances/' .. photo) then return mark(photo, nil) end  -- deleted meanwhile
  local job = RestApiPost('/modalities/lesionseg/store', '{"Synchronous": false, "Resources": ["' .. photo .. '"]}')
  sending[ParseJson(job).ID] = photo
end

local function retry_one()
  while failed[1] and not next(sending) do send(table.remove(failed, 1)) end
end

local function ended(job, for_good)
  local photo = sending[job]
  if not photo then return end
  sending[job] = nil
  if for_good then
    mark(photo, nil)
    while failed[1] do send(table.remove(failed, 1)) end
  else
    table.insert(failed, photo)
    if not has_heartbeat and not next(sending) then  -- before 1.11.1, Orthanc has no timer
      os.execute('sleep 1')
      retry_one()
    end
  end
end

function OnStoredInstance(photo, tags)
  if PHOTOS[tags.SOPClassUID] and tags.Manufacturer ~= 'lesionseg' then
    mark(photo, true)
    send(photo)
  end
end

function OnJobSuccess(job) ended(job, true) end

function OnJobFailure(job)
  local status = (RestApiGet('/jobs/' .. job) or ''):match('DIMSE status 0x(%x+)')
  ended(job, status and status:sub(1, 2) ~= 'A7')
end

function OnHeartBeat()
  has_heartbeat = true
  retry_one()
end

function Initialize() retry_one() end

function Finalize() stopping = true end

assert(io.open(FILE, 'a')):close()
for photo in io.lines(FILE) do
  waiting[photo] = true
  table.insert(failed, photo)
end
