-- For wrk: the same signed payload, under a new delivery id each time.
local before, after
local sent = 0

function init(args)
  local headers = {
    ["Content-Type"] = "application/json",
    ["X-GitHub-Event"] = "workflow_job",
    ["X-GitHub-Delivery"] = args[3] .. "-NUMBER",
    ["X-Hub-Signature-256"] = args[2],
  }
  local body = io.open(args[1], "rb"):read("*a")
  before, after = wrk.format("POST", "/webhook", headers, body):match("^(.-)NUMBER(.*)$")
end

function request()
  sent = sent + 1
  return before .. sent .. after
end
